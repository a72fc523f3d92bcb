import json
from pathlib import Path

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from streams import state, tagged, teach
from test_cli import report, table, wltls, write

from wltls_stream import WLTLSTagger
from wltls_stream.readers import Reader

ROWS = [(sorted(y), " ".join(x)) for x, y in tagged(700, 12)]


def joined(mark):
    return table([(mark.join(tags), text) for tags, text in ROWS])


@pytest.fixture(autouse=True)
def tagger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("rows.csv", joined("|"))
    wltls("learn rows.csv -m tags --tags --tag-separator |")
    return WLTLSTagger.load("tags")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (joined(" ; "), "--tag-separator ;"),
        (joined(", "), "--tag-separator ,"),
        (table([(json.dumps(tags), text) for tags, text in ROWS]), "--tags"),
        (table([(repr(set(tags)), text) for tags, text in ROWS]), "--tags"),
        (table([(repr(tags).replace(",", ""), text) for tags, text in ROWS]), "--tags"),
        ("".join(json.dumps({"label": tags, "text": text}) + "\n" for tags, text in ROWS), "--tags"),
        ("".join("".join(f"__label__{tag} " for tag in tags) + f"{text}\n" for tags, text in ROWS), "--tags"),
    ],
    ids=["semicolons", "commas", "json cells", "python cells", "numpy cells", "jsonl", "fasttext"],
)
def test_each_spelling_gives_the_same_model(tagger, text, options):
    done = report(f"learn - -m other {options}", text)
    assert (done["rows_learned"], done["rows_without_tags"]) == (700, sum(not tags for tags, _ in ROWS))
    assert state(WLTLSTagger.load("other")) == state(tagger) and done["progressive_f1"] > 0.5
    twin = teach(WLTLSTagger(columns="auto", seed=0), [({"text": text}, tags) for tags, text in ROWS])
    assert state(twin) == state(tagger)


def test_libsvm_and_rows_without_a_label():
    assert [y for _, y in Reader(write("a.svm", "3 9 9\n1,2 1:1\n 2:1\n7 3:1\n") or "a.svm", tags=True)] == [
        ["1", "2"],
        [],
        ["7"],
    ]
    write("a.jsonl", '{"label": [1.10, 2], "t": "a"}\n{"label": null, "t": "b"}\n{"t": "c"}\n{"label": [], "t": "d"}\n')
    reader = Reader("a.jsonl", tags=True)
    assert [y for _, y in reader] == [["1.10", "2"], []] and reader.unlabelled == 2


def test_the_commands_follow_the_model(tagger):
    chosen = [list(tagger.predict_one(text)) for _, text in ROWS]
    assert wltls("predict rows.csv -m tags").stdout.split() == ["|".join(tags) or '""' for tags in chosen]
    lines = list(map(json.loads, wltls("predict rows.csv -m tags --json").stdout.splitlines()))
    assert [line["label"] for line in lines] == [line["labels"] for line in lines] == chosen
    line = json.loads(wltls("predict - -m tags --json --top-k 3 --explain --among t0,t1", "text\nw1x1 w1x2\n").stdout)
    assert (line["label"], line["labels"], line["explanation"][0]["label"]) == (["t1"], ["t1", "t0"], "t1")
    scores = report("evaluate rows.csv -m tags --by-class --plot plot.png")
    binary = MultiLabelBinarizer().fit([tagger.classes]).transform
    for average in ("micro", "macro"):
        expected = f1_score(binary([tags for tags, _ in ROWS]), binary(chosen), average=average)
        assert scores[f"{average}_f1"] == pytest.approx(expected)
    best = [next(iter(tagger.rank_one(text))) in tags for tags, text in ROWS]
    assert scores["precision_at_1"] == pytest.approx(sum(best) / 700) and Path("plot.png").exists()
    assert "nDCG at 5" in wltls("evaluate rows.csv -m tags").stdout and "mean tags" in wltls("info -m tags").stdout
    assert report("learn rows.csv -m tags")["classes"] == 12
    assert report("prune rows.csv -m tags")["accuracy_before"] > 0.6


def test_a_tagger_from_python_keeps_the_types_of_its_tags():
    teach(WLTLSTagger(columns="auto"), [("green tea", {1, 2})]).save("python")
    wltls("learn - -m python --tag-separator |", "label,text\n2|3,black tea\n")
    assert WLTLSTagger.load("python").classes == [1, 2, 3]


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("learn - -m new", "__label__a __label__b tea\n", "new model with --tags"),
        ("learn - -m new", "1,2 1:1\n", "new model with --tags"),
        ("learn - -m new --tags", "label,text\na|b,tea\n", "line 2: 'a|b' may be one tag or several"),
        ("learn - -m new --tag-separator=", "label,text\na,tea\n", "one or more characters"),
        ("learn - -m one --tags", "label,text\na,tea\n", "are for a new model"),
    ],
)
def test_a_refusal_names_the_option(line, text, message):
    wltls("learn - -m one", "label,text\na,tea\n")
    assert message in wltls(line, text, status=1).stderr and not Path("new").exists()


@pytest.mark.parametrize(
    ("labels", "advice"),
    [
        (["a|b|c"], "--tag-separator '|'"),
        (["<urn:ships>", "<urn:castles>", "<urn:ships> <urn:castles>"], "--tag-separator ' '"),
        (["a; b", "b; c"], "--tag-separator ';'"),
        (["['a', 'b']"], "--tags\n"),
        (["Paris, France", "Lyon, France", "card lost", "lost parcel", "[draft]"], None),
    ],
)
def test_cells_that_look_like_lists_get_a_note(labels, advice):
    notes = wltls("learn - -m new", table([(label, "some text") for label in labels])).stderr
    assert advice in notes if advice else notes == ""


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("[1 2 3]", ["1", "2", "3"]),
        ("[np.str_('a'), np.str_('b')]", ["a", "b"]),
        ('{a,"b, c"}', ["a", "b, c"]),
        ("{}", []),
        ("[a, b]", ["a", "b"]),
        ('["a", null]', ["a"]),
        ('{"a": true, "b": false}', ["a"]),
        ("[a]|[b]", ["[a]", "[b]"]),
    ],
)
def test_lists_as_other_programs_write_them(cell, tags):
    write("cell.csv", table([(cell, "some text")]))
    assert [y for _, y in Reader("cell.csv", tag_separator="|")] == [tags]


@pytest.mark.parametrize("flags", [[1, 0, 1], [True, False], [0.0, 0.0, 1.0]])
def test_a_row_of_flags_is_refused(flags):
    for text in (json.dumps({"label": flags, "text": "rye"}), table([(str(flags), "rye")])):
        assert "does not name its tags" in wltls("learn - -m new --tags", text, status=1).stderr


def test_another_separator_is_noticed_and_does_not_replace_the_models():
    assert "--tag-separator ';'" in wltls("evaluate - -m tags", joined(";")).stderr
    wltls("learn - -m tags --tag-separator ;", joined(";"))
    assert report("learn rows.csv -m tags")["classes"] == 12
