import csv
import datetime
import gzip
import io
import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from streams import state, teach, topics

from wltls_stream import WLTLSClassifier
from wltls_stream.cli import _eval_metrics, main
from wltls_stream.readers import Reader

TOPICS = {"007": "green tea leaves", "NA": "long steel bolt", "1.10": "我的银行卡丢了"}
ROWS = [(label, f"{text} item{n}") for n in range(10) for label, text in TOPICS.items()]
LABELS = [label for label, _ in ROWS]


def table(rows, header=("label", "text")):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return file.getvalue()


def write(name, text):
    Path(name).write_bytes(text.encode())


def wltls(line, input=None, status=0):
    result = CliRunner().invoke(main, line.split(), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report(line, input=None):
    return json.loads(wltls(line + " --json", input).stdout)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.csv", table(ROWS))
    wltls("learn train.csv -m model")


@pytest.mark.parametrize(
    "text",
    [
        table(ROWS),
        "label\ttext\n" + "".join(f"{label}\t{text}\n" for label, text in ROWS),
        "".join(json.dumps({"label": label, "text": text}) + "\n" for label, text in ROWS),
        "".join(f"__label__{label} {text}\n" for label, text in ROWS),
        "30 3 3\n" + "".join(f"{label} {n % 3}:1\n" for n, label in enumerate(LABELS)),
    ],
    ids=["csv", "tsv", "jsonl", "fasttext", "libsvm"],
)
def test_each_format_from_a_path_gzip_and_standard_input(text):
    write("rows", text)
    Path("rows.gz").write_bytes(gzip.compress(text.encode()))
    assert wltls("learn rows -m a").stderr == ""
    wltls("learn rows.gz -m b")
    wltls("learn - -m c", gzip.compress(text.encode()))
    assert Path("a").read_bytes() == Path("b").read_bytes() == Path("c").read_bytes()
    assert wltls("predict - -m a", text).stdout.split() == LABELS


def test_python_gives_a_raw_row_to_the_saved_model():
    assert WLTLSClassifier.load("model").predict_one({"Text": "银行卡"}) == "1.10"


def test_number_and_category_columns_are_learned():
    rows = [(f"{shop}{size}", shop, 1e6 + 500 * size + n) for n in range(40) for shop in "ab" for size in range(3)]
    write("mixed.csv", table(rows, ("Kind", "shop", "grams")))
    wltls("learn mixed.csv -m mixed --label kind")
    assert report("info -m mixed")["recipe"]["columns"] == {"shop": "text", "grams": "number"}
    assert wltls("predict - -m mixed", "grams;shop\n1000520,5;b\n1001010;a\n").stdout == "b1\na2\n"


def test_skipping_across_files_resumes_exactly():
    write("first.csv", table([*ROWS[:10], ("", "no label")]))
    write("part.csv", table(ROWS[10:17]))
    write("rest.csv", table(ROWS[10:]))
    first = report("learn first.csv part.csv -m resumed")
    assert (first["rows_consumed"], first["rows_learned"], first["rows_without_label"]) == (18, 17, 1)
    second = report("learn first.csv rest.csv -m resumed --skip 18")
    assert (second["rows_consumed"], second["rows_learned"], second["progressive_accuracy"]) == (31, 13, 1)
    assert report("learn first.csv rest.csv -m resumed --skip 31")["rows_learned"] == 0
    assert Path("resumed").read_bytes() == Path("model").read_bytes()


def test_parameters_are_saved_and_the_mutable_ones_can_change():
    wltls("learn train.csv -m new --width 4 --rerank 2 --seed 7 --max-size 9")
    wltls("learn train.csv -m new --width 4 --forgetting 0.001")
    expected = {"width": 4, "rerank": 2, "seed": 7, "max_size": 9, "forgetting": 0.001}
    assert expected.items() <= report("info -m new")["parameters"].items()
    assert "examples 60" in " ".join(wltls("info -m new").stdout.split())


@pytest.mark.parametrize(
    ("line", "input", "message"),
    [
        ("learn train.csv -m model --width 8", None, "has width 16, which cannot change"),
        ("learn train.csv -m model --column text=category", None, "cannot change"),
        ("learn train.csv -m model --skip 31", None, "more than the 30 rows"),
        ("learn train.csv missing.csv -m model", None, "missing.csv: No such file"),
        ("learn . -m model", None, "folder"),
        ("learn - - -m model", "", "only once"),
        ("learn - -m model", "label,text\na,b\nc,d,e\n", "standard input, line 3: the row has 3 cells"),
        ("learn - -m model", "__label__a __label__b tea\n", "line 1: the row has several labels ('a', 'b')"),
        ("learn - -m new", "label,text\n,tea\n", "1 have no label"),
        ("learn - -m new --max-size 0.1", table((n, "tea") for n in range(2000)), "standard input, line"),
        ("learn train.csv -m new --width 1", None, "width must be at least 2"),
        ("learn train.csv -m no/new", None, "folder does not exist"),
        ("learn model -m train.csv", None, "not a model file"),
        ("predict train.csv -m new", None, "new: No such file"),
        ("predict - -m model", "body\ntea\n", "no column 'text'"),
        ("evaluate - -m model", "label,text\n", "no row with a label"),
        ("evaluate train.csv -m model --plot train.csv", None, "must end in .png"),
        ("prune - -m model", "label,text\n", "no row with a label"),
        ("widths train.csv --widths 4,1", None, "width must be at least 2"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_is_one_line_and_changes_no_file(line, input, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = wltls(line, input, status=1)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prune -m model", "either"),
        ("prune -m model --threshold 1 --max-loss 0.1", "needs a FILE"),
        ("learn train.csv -m new --column text", "NAME=KIND"),
        ("widths train.csv --widths four", "4,8,16"),
    ],
)
def test_wrong_usage(line, message):
    assert message in wltls(line, status=2).stderr


def test_notes_go_to_standard_error_once():
    result = wltls("predict - -m model", "Export\ntext,id\ntea,1\n")
    assert result.stdout == "007\n"
    assert result.stderr.count("the header is on line 2") == result.stderr.count("'id'") == 1


def test_top_k_is_the_models_ranking():
    expected = WLTLSClassifier.load("model").predict_proba_one({"text": "tea"}, top_k=2)
    line = report("predict - -m model --top-k 2", "text\ntea\n")
    assert line == {"label": "007", "labels": list(expected), "probabilities": list(expected.values())}
    cells = wltls("predict - -m model --top-k 2", "text\ntea\n").stdout.split(",")
    assert dict(zip(cells[::2], map(float, cells[1::2]), strict=True)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *((label, "'" + label) for label in ("=A1", "+A1", "-1+A1", "@SUM(A1)", "\uff1dA1")),
        *((label, label) for label in ("-1", "+1.5e3", "a=b", "می\u200cروم")),
        ('a,"b"', '"a,""b"""'),
        ("a;=A1", '"a;=A1"'),
        ("a\nb\x1b[2J\x9b\u202e", r"a\nb\x1b[2J\x9b\u202e"),
    ],
)
def test_csv_is_safe_and_json_is_exact(label, cell):
    wltls("learn - -m odd", json.dumps({"label": label, "text": "tea"}))
    assert wltls("predict - -m odd", "text\ntea\n").stdout == cell + "\n"
    assert report("predict - -m odd", "text\ntea\n") == {"label": label}


@pytest.mark.parametrize("line", ["info", "info --json", "evaluate odd.csv", "evaluate odd.csv --json", "learn \a\x9b"])
def test_no_control_character_is_printed(line):
    write("odd.csv", table([("a\a\x9b", "tea"), ("b\a\x9b", "tea")], ("label", "t\a\x9b")))
    wltls("learn odd.csv -m odd")
    output = wltls(f"{line} -m odd", status=int(line.startswith("learn"))).output
    assert "9b" in output
    assert output.replace("\n", "").isprintable()


def test_evaluation_agrees_with_scikit_learn():
    rows = [*ROWS[:5], ("NA", "tea"), ("NA", "green"), ("new", "bolt")]
    write("test.csv", table([*rows, ("", "tea")]))
    truth, answers = [label for label, _ in rows], wltls("predict test.csv -m model").stdout.split()[:-1]
    found = report("evaluate test.csv -m model --by-class")
    for one in found.pop("by_class"):
        of_class = {"labels": [one["label"]], "average": "macro", "zero_division": 0}
        assert (one["precision"] or 0, one["recall"] or 0) == precision_recall_fscore_support(
            truth, answers, **of_class
        )[:2]
    chances = [float(line.split(",")[1]) for line in wltls("predict test.csv -m model --top-k 1").stdout.split()[:-1]]
    points = found.pop("precision_against_coverage")
    assert len(points) > 2
    for point in points:
        right = [a == y for a, y, chance in zip(answers, truth, chances, strict=True) if chance >= point["threshold"]]
        assert (point["coverage"], point["precision"]) == (len(right) / 8, sum(right) / len(right))
    assert found == {
        "rows": 8,
        "rows_without_label": 1,
        "rows_of_unknown_classes": 1,
        "classes": 4,
        "accuracy": accuracy_score(truth, answers),
        "top_5_accuracy": 7 / 8,
        "macro_f1": pytest.approx(f1_score(truth, answers, labels=list(set(truth)), average="macro")),
        "class_coverage": 3 / 4,
        "confusions": [{"label": "NA", "predicted": "007", "rows": 2}, {"label": "new", "predicted": "NA", "rows": 1}],
    }


def test_the_rarest_confusions_are_dropped_at_the_limit(monkeypatch):
    monkeypatch.setattr(_eval_metrics, "MAX_CONFUSIONS", 6)
    scores = _eval_metrics.EvalMetrics()
    for n in range(100):
        scores.update("common", {"wrong": 1.0})
        scores.update(n, {"wrong": 1.0})
    confusions = scores.summary()["confusions"]
    assert len(confusions) <= 6
    assert confusions[0] == {"label": "common", "predicted": "wrong", "rows": 100}


@pytest.mark.parametrize("line", ["evaluate train.csv -m model", "widths train.csv --widths 2,4"])
def test_plots(line, monkeypatch):
    wltls(line + " --plot plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "wltls_stream[plot]" in wltls(line + " --plot plot.png", status=1).stderr


def test_learn_says_how_many_rows_it_had_seen_before():
    write("more.csv", table([*ROWS[:20], ("NA", "something else")]))
    assert report("learn more.csv -m model")["rows_seen_before"] == 20
    write("again.csv", table(ROWS * 4))
    assert "says little" in wltls("learn again.csv -m model").stderr


def test_predict_with_a_precision_leaves_the_unsure_rows_empty():
    write("new.csv", "text\nw3_1 w3_2\nnothing known\n")
    result = wltls("predict new.csv -m model --precision 0.99")
    assert result.stdout == '""\n""\n' and "too few results" in result.stderr
    write("long.csv", table((y, " ".join(x)) for x, y in topics(1000)))
    wltls("learn long.csv -m long")
    line = "predict new.csv -m long --precision 0.99"
    assert wltls(line).stdout == 'c3\n""\n'
    assert [row[0] for row in csv.reader(wltls(line + " --top-k 2").stdout.splitlines())] == ["c3", ""]
    sure, unsure = map(json.loads, wltls(line + " --top-k 2 --json").stdout.splitlines())
    assert (sure["label"], unsure["label"], len(unsure["labels"])) == ("c3", None, 2)
    assert "below 1" in wltls("predict new.csv -m long --precision 95", status=1).stderr


def test_predict_among_some_labels_and_with_reasons():
    write("new.csv", "text\ngreen tea bolt\n")
    for among in "--among NA,1.10", "--among NA --among 1.10", "--among NA,1.10,gone":
        line = report(f"predict new.csv -m model --top-k 5 --explain {among}")
        assert line["labels"] == ["NA", "1.10"] and sum(line["probabilities"]) == pytest.approx(1)
        assert line["explanation"][0]["for"][0]["word"] == "bolt"
    assert "'gone'" in wltls("predict new.csv -m model --among NA,gone").stderr
    assert "names no class" in wltls("predict new.csv -m model --among na", status=1).stderr
    [[label, reasons]] = csv.reader(wltls("predict new.csv -m model --explain").stdout.splitlines())
    assert label == "007" and "'green' in 'text' +" in reasons and "'bolt' in 'text' -" in reasons


def test_version():
    assert wltls("--version").stdout.startswith("wltls")


def test_pruning():
    weights = report("info -m model")["weights"]
    pruned = report("prune train.csv -m model --max-loss 0 -o small")
    assert pruned["accuracy_after"] == report("evaluate train.csv -m small")["accuracy"] == 1
    assert report("info -m small")["weights"] == pruned["weights_after"] < weights == report("info -m model")["weights"]
    wltls("prune -m model --threshold 0.3")
    assert report("info -m model")["weights"] < weights


def test_widths_gives_the_accuracy_that_learn_does():
    rows = report("widths - --widths 8,4", table(ROWS * 20))["widths"]
    assert [row["width"] for row in rows] == [4, 8]
    assert rows[1]["accuracy"] == report("learn - -m new --width 8", table(ROWS * 20))["progressive_accuracy"]
    assert "heuristic, and is often above 1" in wltls("widths train.csv --widths 4").stdout


def save_from_python(examples):
    model = WLTLSClassifier(idf=True, seed=0)
    for x, y in examples * 5:
        model.learn_one(x, y)
    model.save("python")


def test_a_model_from_python_keeps_its_labels_and_its_features():
    save_from_python([({1: 1.0}, 7), ({2: 1.0}, -1)])
    assert report("evaluate - -m python", "7 1:1\n-1 2:1\n")["accuracy"] == 1
    assert report("predict - -m python", "0 1:1\n") == {"label": 7}
    wltls("learn - -m python", "7 1:1\n8 3:1\n08 4:1\n")
    model = WLTLSClassifier.load("python")
    assert (model.classes, model._recipe) == ([7, -1, 8, "08"], None)
    assert "trained in Python" in wltls("info -m python").stdout


def test_a_model_from_python_reads_text_as_counts_of_words():
    save_from_python([({"tea": 1}, ("drink", b"hot")), ({"bolt": 1}, 2.0)])
    result = wltls("predict - -m python --json", "text\nTea\nbolt\n")
    assert [json.loads(line)["label"] for line in result.stdout.splitlines()] == ["('drink', b'hot')", 2.0]
    assert "counts of lower-case words" in result.stderr
    assert report("evaluate - -m python", "label,text\n2,bolt\n2.0,bolt\n")["accuracy"] == 1


@pytest.mark.parametrize("command", ["learn", "predict", "evaluate", "prune"])
@pytest.mark.parametrize("rows", ["label,f1,f2\na,1,0\n", "a 1:1 2:3\n", "label,text\na,tea\n"])
def test_a_model_from_python_refuses_features_of_another_kind(command, rows):
    save_from_python([({"f1": 1.0}, "a"), ({"f2": 1.0}, "b")])
    assert "use the model from Python" in wltls(f"{command} - -m python", rows, status=1).stderr


PAYEES = {"Corner Grocer": "food", "Hilltop Fuel": "car", "City Water": "home", "Café Crème": "fun"}
PAYMENTS = [(label, payee, 20 + n, f"2026-03-0{n + 1}") for n in range(3) for payee, label in PAYEES.items()]
NEW_PAYMENTS = (
    "payee,amount,day\nCorner Grocer 0042,20,\nHilltop Fuel North,20,\nCity Water Ltd,20,\nCAFE CREME 7,20,\n"
)


@pytest.fixture
def payments():
    write("payments.csv", table(PAYMENTS, ("label", "Payee", "Amount", "Day")))


@pytest.mark.parametrize("options", ["", "--column payee=words --column day=date"])
def test_a_known_payee_with_a_branch_is_found(payments, options):
    wltls(f"learn payments.csv -m payees {options}")
    assert wltls("predict - -m payees", NEW_PAYMENTS).stdout.split() == list(PAYEES.values())
    model = WLTLSClassifier.load("payees")
    assert model.columns == ({"payee": "words", "day": "date"} if options else "auto")
    assert "day.month=3" in model.features_one({"Day": datetime.date(2026, 3, 9), "Amount": "1,5"})
    assert list(model.predict_many([{"PAYEE": "city water"}, {"payee": "fuel"}])) == ["home", "car"]


def test_python_on_raw_rows_learns_what_the_command_does_and_works_with_the_commands(payments):
    wltls("learn payments.csv -m command")
    teach(WLTLSClassifier(columns="auto", seed=0), Reader("payments.csv", raw=True)).save("python")
    assert state(WLTLSClassifier.load("python")) == state(WLTLSClassifier.load("command"))
    for line in "predict payments.csv --top-k 3", "learn payments.csv", "evaluate payments.csv":
        assert wltls(f"{line} -m python").stdout == wltls(f"{line} -m command").stdout
    assert "amount number" in " ".join(wltls("info -m python").stdout.split())


def test_a_files_cells_get_the_names_and_types_that_python_used():
    records = [({"Size": n % 2 * 9, "New": n % 4 < 2, "Code": "007", "id": n}, n % 4) for n in range(60)]
    teach(WLTLSClassifier(columns={"id": "ignore"}, seed=0), records).save("python")
    result = wltls("predict - -m python", "ID;size;new;code\n1;9,0;TRUE;7\n2;0;no;7\n")
    assert (result.stdout, result.stderr) == ("1\n2\n", "")
    assert "line 2: boolean column 'new'" in wltls("predict - -m python", "size,new,code\n0,maybe,7\n", status=1).stderr


def test_a_model_of_plain_strings_reads_one_column_of_text():
    teach(WLTLSClassifier(columns="auto", seed=0), [("Hà Nội", "north"), ("Sài Gòn", "south")]).save("python")
    assert report("evaluate - -m python", "label,title\nnorth,HA NOI\nsouth,sai gon\n")["accuracy"] == 1
    assert report("evaluate - -m python", "__label__south Sài Gòn\n")["accuracy"] == 1
    assert "plain strings" in wltls("predict - -m python", "a,b\nha,noi\n", status=1).stderr


def test_counts_of_words_are_refused_by_a_model_with_a_recipe():
    counts = {"a": 2, "text": 1, "with": 1, "label": 1}
    old = WLTLSClassifier.load(Path(__file__).parent.parent / "formats" / "version1-columns.wltls")
    for x in counts, {"aisle": 1, "tea": 1}:
        with pytest.raises(ValueError, match="none of the model's columns"):
            old.predict_one(x)
    with pytest.raises(ValueError, match="counts of words, but the model takes raw rows"):
        WLTLSClassifier.load("model").predict_one(counts)
