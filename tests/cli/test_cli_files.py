"""Untidy files, weights, ids, shuffling and resuming."""

import json
import random
import tracemalloc
from pathlib import Path

import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from streams import as_text, state, teach, topics
from test_cli import ROWS, folder, report, table, wltls, write  # noqa: F401

from wltls_stream import WLTLSClassifier
from wltls_stream.cli._model_file import ModelFile
from wltls_stream.cli._resume import shuffled

MANY = [(y, f"{as_text(x)} n{n}") for n, (x, y) in enumerate(topics(3000, 30))]


def bits(path):
    return state(WLTLSClassifier.load(path))


def test_a_file_with_no_header():
    rows = "".join(f"{label}\t{text}\n" for label, text in ROWS)
    assert "--names label,text" in wltls("learn - -m new", rows, status=1).stderr
    wltls("learn - -m new --names label,text", rows)
    assert bits("new") == bits("model")
    assert wltls("predict - -m new --names text", "tea, green\nbolt\n").stdout == "007\nNA\n"
    assert "must include 'label'" in wltls("learn - -m new --names a,text", rows, status=1).stderr


def test_weights_are_no_feature_and_are_remembered():
    rows = [("a", "red", "2,5"), ("b", "blue", ""), ("c", "green", "0")]
    write("weighed.csv", table(rows, ("label", "text", "W")))
    wltls("learn weighed.csv -m new --weight w")
    wltls("learn weighed.csv -m new")
    assert "have the weight 1" in wltls("learn - -m new", "label,text\na,pink\n").stderr
    expected = WLTLSClassifier(columns="auto", seed=0)
    for y, text, w in [("a", "red", 2.5), ("b", "blue", 1)] * 2 + [("a", "pink", 1)]:
        expected.learn_one({"text": text}, y, w)
    assert bits("new") == state(expected)
    assert wltls("predict - -m new", "text\nblue\n").stdout == "b\n"
    assert "no column 'mass'" in wltls("learn weighed.csv -m other --weight mass", status=1).stderr
    assert "line 2: the weight" in wltls("learn - -m new", "label,text,w\na,b,heavy\n", status=1).stderr


def test_vowpal_wabbits_files():
    write("rows.vw", "1 3 | card charged twice\n2 |words app crashes:2\n")
    assert report("learn rows.vw -m new")["rows_learned"] == 2
    expected = WLTLSClassifier(idf=True, seed=0)
    expected.learn_one({"card": 1, "charged": 1, "twice": 1}, "1", 3)
    expected.learn_one({"words^app": 1, "words^crashes": 2}, "2")
    assert bits("new") == state(expected) and "Vowpal" in wltls("info -m new").stdout
    assert wltls("predict - -m new --keep tag", "'t7 |words app\n").stdout == "t7,2\n"


def test_kept_cells_stay_text_and_beside_their_rows():
    rows = "ID,text,label\n007,tea,x\n\nshort\n=A1,bolt,y\nshort\n"
    result = wltls("predict - -m model --keep id --bad-rows skip", rows)
    assert result.stdout == '007,007\n,""\n\'=A1,NA\n,""\n'
    assert "1 blank line was" in result.stderr and "2 bad rows" in result.stderr and "left out" not in result.stderr
    line = report("predict - -m model --keep id --keep label", '{"id": 1.10, "text": "tea", "label": 7}')
    assert line == {"id": "1.10", "kept_label": "7", "label": "007"}
    assert "no column 'key'" in wltls("predict - -m model --keep key", rows, status=1).stderr


def test_rows_that_were_held_back_keep_their_own_cells():
    teach(WLTLSClassifier(seed=0), [({"tea": 1}, "a"), ({"bolt": 1}, "b")]).save("python")
    lines = wltls("predict - -m python --keep tag", "'1 | new\n'2 | newer\n'3 | bolt\n'4 | tea\n").stdout.split()
    assert [line[0] for line in lines] == list("1234") and lines[2:] == ["3,b", "4,a"]


def test_blank_lines_among_lines_of_text_are_noted():
    wltls("learn - -m new", "__label__a card charged\n__label__b late parcel\n")
    result = wltls("predict - -m new", "Text, then card charged\n\nlate parcel\n")
    assert result.stdout == "a\nb\n" and "1 blank line" in result.stderr


def test_bad_rows_are_counted_and_reported():
    write("bad.csv", table([*ROWS[:5], ("short",), *ROWS[5:], *[("a", "b", "c")] * 20]))
    assert "line 7" in (error := wltls("learn bad.csv -m new", status=1).stderr) and "--bad-rows skip" in error
    result = wltls("learn bad.csv -m new --bad-rows skip --json")
    assert json.loads(result.stdout).items() >= {"rows_consumed": 51, "rows_learned": 30, "bad_rows": 21}.items()
    assert "line 7" in result.stderr and result.stderr.count("\n") == 11 and bits("new") == bits("model")
    assert report("evaluate bad.csv -m new --bad-rows skip")["bad_rows"] == 21
    assert "1 are bad" in wltls("learn - -m none --bad-rows skip", "__label__a __label__b c\n", status=1).stderr


def test_a_row_that_the_model_refuses_can_be_skipped():
    rows = "".join(json.dumps({"label": "a", "v": [0.5] * n}) + "\n" for n in (3, 3, 2, 3))
    assert "line 3" in wltls("learn - -m new --shuffle", rows, status=1).stderr
    assert report("learn - -m new --bad-rows skip", rows)["rows_learned"] == 3


def test_shuffling_and_the_note_on_a_sorted_file():
    write("sorted.csv", table(sorted(MANY)))
    assert "--shuffle" in wltls("learn sorted.csv -m a").stderr
    assert wltls("learn - -m b", table(MANY)).stderr == wltls("learn sorted.csv -m c --shuffle").stderr == ""
    assert report("learn sorted.csv -m d --shuffle")["rows_learned"] == 3000
    wltls("learn sorted.csv -m e --shuffle --seed 1")
    c, d, e = (WLTLSClassifier.load(name) for name in "cde")
    assert state(c) == state(d) and sorted(c.classes) == sorted(e.classes) != c.classes != e.classes
    assert "sorted" not in wltls("learn - -m f", table([("rare", "a"), *[("common", "b")] * 90])).stderr


def test_a_shuffle_holds_every_row_once_and_few_in_memory():
    tracemalloc.start()
    with shuffled(((n, "x" * 1000) for n in range(10_000)), "0") as (n_rows, rows):
        order = [n for n, _ in rows]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(order) == list(range(n_rows)) and 4500 < sum(order[:1000]) / 1000 < 5500 and peak < 2_000_000


@pytest.mark.parametrize("options", ["", "--shuffle"])
def test_resuming_after_a_crash_at_each_checkpoint(options, monkeypatch):
    write("first.csv", table([*MANY[:1500], ("", "no label"), ("short",)]))
    write("second.csv", table(MANY[1500:]))
    line = f"learn first.csv second.csv --bad-rows skip {options}"
    wltls(f"{line} -m whole")
    save, n_crashes = ModelFile.save, 0

    def save_and_crash(saved, path):
        save(saved, path)
        raise OSError("crash")

    with monkeypatch.context() as patch:
        patch.setattr(ModelFile, "save", save_and_crash)
        while not Path("new").exists() or WLTLSClassifier.load("new").stats()["examples"] < 3000:
            wltls(f"{line} -m new --resume --checkpoint 0", status=1)
            n_crashes += 1
    assert n_crashes > 2 and bits("new") == bits("whole")
    assert report(f"{line} -m new --resume")["rows_learned"] == 0


def test_resuming_a_file_that_has_grown_and_refusing_another():
    wltls("prune -m model --threshold 0")
    write("other.csv", table((label, text + " changed") for label, text in ROWS))
    write("shorter.csv", table(ROWS[:-1]))
    for name in ("other", "shorter"):
        assert "do not start with the 30 rows" in wltls(f"learn {name}.csv -m model --resume", status=1).stderr
    write("train.csv", table([*ROWS, ("", "no label"), ("new", "row")]))
    found = report("learn train.csv -m model --resume")
    assert (found["rows_consumed"], found["rows_learned"], found["rows_without_label"]) == (32, 1, 1)
    WLTLSClassifier.load("model").save("model")
    assert "no place" in wltls("learn train.csv -m model --resume", status=1).stderr


def test_libsvms_spellings_of_a_number_are_one_class():
    wltls("learn - -m new", "+1 1:1\n-1 2:1\n" * 2)
    found = report("evaluate - -m new", "1 1:1\n-1 2:1\n1.0 1:1\n")
    assert (found["accuracy"], found["classes"]) == (1, 2)
    wltls("learn - -m new", "1.0 1:1\n")
    assert WLTLSClassifier.load("new").classes == ["+1", "-1"]


def test_a_model_of_scikit_learns_shifted_indices():
    rng = random.Random(0)
    write("rows.svm", "".join(f"{y} {y}:1 {rng.randrange(30, 60)}:1\n" for y in rng.choices(range(1, 21), k=300)))
    for name, zero_based in (("shifted", "auto"), ("plain", True)):
        model = WLTLSClassifier(seed=0)
        model.learn_many(*load_svmlight_file("rows.svm", zero_based=zero_based))
        model.save(name)
    for command in ("evaluate", "learn", "prune"):
        assert "load_svmlight_file" in wltls(f"{command} rows.svm -m shifted", status=1).stderr
    assert "load_svmlight_file" in wltls("predict rows.svm -m shifted", status=1).stderr
    assert report("evaluate rows.svm -m shifted --no-shift-indices")["accuracy"] < 0.1
    dump_svmlight_file(*load_svmlight_file("rows.svm"), "lower.svm")  # This file has the indices that the model knows.
    shifted = report("evaluate rows.svm -m shifted --shift-indices")
    assert shifted == report("evaluate lower.svm -m shifted --no-shift-indices")
    assert shifted["accuracy"] == report("evaluate rows.svm -m plain")["accuracy"]
    assert "load_svmlight_file" not in wltls("predict rows.svm -m plain").stderr


@pytest.mark.parametrize("other", ["GROCERIES", "Groceries.", "\uff27roceries"])
def test_labels_that_look_alike_are_named(other):
    named = f"'Groceries' and '{other}' look alike"
    rows = [("Groceries", "bread"), ("C", "a"), ("C++", "b"), ("C#", "c"), (".NET", "d"), ("NET", "e")]
    assert wltls("learn - -m new", table(rows)).stderr == ""
    assert named in wltls("evaluate - -m new", table([(other, "milk")])).stderr
    assert named in wltls("learn - -m new", table([(other, "milk")])).stderr
    assert named in wltls("learn - -m both", table([*rows, (other, "milk")])).stderr


def test_prune_destroys_neither_the_model_nor_a_data_file():
    write("other.csv", table([ROWS[0], *((label + "x", text) for label, text in ROWS)]))
    write("wrong.csv", table([("NA", "green tea")]))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "does not know, such as '007x'" in wltls("prune other.csv -m model", status=1).stderr
    assert "no validation example right" in wltls("prune wrong.csv -m model", status=1).stderr
    assert "is not a model" in wltls("prune train.csv -m model -o train.csv", status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "text", "status", "said"),
    [
        ("learn - -m new", "label,text\n1,a\n1.0,b\n", 0, "'1' and '1.0' look alike"),
        ("learn - -m new", "label,price\na,15.000 €\nb,950 €\n", 1, "can be 15 or 15000"),
        ("learn - -m new --names label,text", "a;x, z\nb;y, q\n", 0, "';' fits as well"),
        ("learn - -m new --names label,text,more", "a,x\n", 1, "--names has 3"),
        ("learn - -m new --date-order mdy", "label,when\na,01.03.2026\n", 0, "order dmy, not mdy"),
        ("learn train.csv -m model --date-order dmy", None, 0, "no effect"),
        ("learn - -m new", '{"label":{"0":"a"},"text":{"0":"x"}}', 1, 'orient="records"'),
        ("prune train.csv -m model", None, 0, "may have lost far more"),
    ],
)
def test_ambiguous_input_gets_a_note_or_an_error(command, text, status, said):
    assert said in wltls(command, text, status=status).stderr


def test_the_label_for_none_of_these_outlasts_a_save_from_python():
    Path("rows.csv").write_text("label,text\na,first\nother,second\n")
    wltls("learn rows.csv -m kept --none other")
    WLTLSClassifier.load("kept").save("kept")
    wltls("learn rows.csv -m kept")
    assert WLTLSClassifier.load("kept").classes == ["a"]
