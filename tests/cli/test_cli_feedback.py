"""A stored precision, "none of these", and calibration, through the commands."""

import csv
import json
import random
from pathlib import Path

import pytest
from streams import as_text, hard, state, tagged, topics
from test_cli import report, table, wltls, write

from wltls_stream import WLTLSClassifier, WLTLSTagger


def off_topic(n, seed=0):
    rng = random.Random(seed)
    return [("other", " ".join(rng.sample(["moon", "soup", "poem", "rain", "jazz", "golf"], 3))) for _ in range(n)]


def mixed(n, seed):
    rows = [(y, as_text(x)) for x, y in topics(n, seed=seed)] + off_topic(n // 10, seed)
    random.Random(seed).shuffle(rows)
    return rows


def hard_rows(n, seed):
    return [(y, as_text(x)) for x, y in hard(n, seed=seed, words=14)]


def answers(line):
    return [json.loads(one)["label"] for one in wltls(line + " --json").stdout.splitlines()]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.csv", table(mixed(900, 0)))
    write("test.csv", table(mixed(300, 1)))


def test_rows_with_the_none_label_are_learned_as_python_would():
    model, n_right = WLTLSClassifier(columns="auto", seed=0, precision=0.9), 0
    for y, text in mixed(900, 0):
        x, y = {"text": text}, None if y == "other" else y
        n_right += bool(model.classes) and model.predict_one(x, precision=0) == y
        model.reject_one(x) if y is None else model.learn_one(x, y)
    found = report("learn train.csv -m model --none other --precision 0.9")
    assert (found["classes"], found["rows_of_no_class"], found["progressive_accuracy"]) == (30, 90, n_right / 990)
    assert state(WLTLSClassifier.load("model")) == state(model)


def test_the_none_label_is_remembered_and_a_resumed_run_ends_in_the_same_bits():
    write("start.csv", table(mixed(900, 0)[:400]))
    wltls("learn start.csv -m resumed --none other")
    wltls("learn train.csv -m resumed --resume")
    wltls("learn train.csv -m whole --none other")
    assert Path("resumed").read_bytes() == Path("whole").read_bytes()
    assert report("info -m resumed")["none_label"] == "other" and "other means" in wltls("info -m resumed").stdout
    assert report("prune test.csv -m whole")["accuracy_before"] > 0.9


def test_a_none_label_that_is_a_class_empty_or_absent_is_reported():
    wltls("learn train.csv -m model")
    assert "is a class of the model" in wltls("learn train.csv -m model --none other", status=1).stderr
    assert "must be a label" in wltls("learn train.csv -m new --none=", status=2).stderr
    assert "no row has the label 'othre'" in wltls("learn train.csv -m new --none othre").stderr


def test_a_numeric_none_label_matches_any_spelling_and_may_come_first():
    write("rows.svm", "-1.0 9:1\n" + "1 1:1\n2 2:1\n-1 9:1\n" * 20)
    found = report("learn rows.svm -m model --none -1")
    assert (found["classes"], found["rows_of_no_class"]) == (2, 21)
    assert answers("predict rows.svm -m model")[:3] == [None, "1", "2"]


def test_among_tags_the_none_label_is_left_out():
    wltls("learn - -m model --tag-separator | --none other", "label,text\na|other,green tea\nother,soup\n")
    assert WLTLSTagger.load("model").classes == ["a"]


def test_the_models_own_none_is_printed_and_scored():
    wltls("learn train.csv -m model --none other")
    truth, given = [None if y == "other" else y for y, _ in mixed(300, 1)], answers("predict test.csv -m model")
    n_declined = sum(y is None and answer is None for y, answer in zip(truth, given, strict=True))
    found = report("evaluate test.csv -m model --by-class --plot plot.png")
    assert found["accuracy"] == sum(map(lambda a, b: a == b, truth, given)) / 330
    assert (found["rows_of_no_class"], found["rows_of_unknown_classes"], found["classes"]) == (30, 0, 30)
    assert found["none_recall"] == n_declined / 30 > 0.9 and found["none_precision"] == n_declined / given.count(None)
    assert "(none)" in wltls("evaluate test.csv -m model --by-class").stdout
    for options in "", "--top-k 2", "--explain":
        lines = csv.reader(wltls(f"predict test.csv -m model {options}").stdout.splitlines())
        assert [line[0] or None for line in lines] == given
    write("other.csv", table(off_topic(5)))
    assert report("evaluate other.csv -m model --plot plot.png")["macro_f1"] is None


@pytest.mark.parametrize("has_tags", [False, True])
def test_a_stored_precision_is_the_default_and_evaluate_reports_what_predict_delivers(has_tags):
    rows = [("|".join(sorted(y)), as_text(x)) for x, y in tagged(2300)] if has_tags else hard_rows(2300, 0)
    write("train.csv", table(rows[:2000]))
    write("test.csv", table(rows[2000:]))
    wltls("learn train.csv -m model" + " --tag-separator |" * has_tags)
    plain, sure = answers("predict test.csv -m model"), answers("predict test.csv -m model --precision 0.9")
    before = report("evaluate test.csv -m model")
    wltls("learn - -m model --precision 0.9", "label,text\n")
    assert answers("predict test.csv -m model") == sure != plain == answers("predict test.csv -m model --precision 0")
    assert answers("predict test.csv -m model --explain") == sure
    found = report("evaluate test.csv -m model")
    truth = [y.split("|") if y else [] for y, _ in rows[2000:]]
    chosen = sure if has_tags else [[] if answer is None else [answer] for answer in sure]
    hits = [answer in y for y, given in zip(truth, chosen, strict=True) for answer in given]
    share = {"recall": sum(hits) / sum(map(len, truth))} if has_tags else {"coverage": len(hits) / 300}
    precision = sum(hits) / len(hits)
    expected = {"target": 0.9, "precision": precision, "answers": len(hits), "falls_short": precision < 0.9}
    assert found.pop("delivered") == expected | share and found == before
    info, model = report("info -m model"), (WLTLSTagger if has_tags else WLTLSClassifier).load("model")
    assert (info["precision"], info["threshold"], info["coverage"]) == (0.9, *model.threshold())
    assert f"{info['threshold']:.4f}" in wltls("info -m model").stdout
    wltls("learn - -m model --precision 0", "label,text\n")
    assert answers("predict test.csv -m model") == plain


def test_calibration_on_harder_rows_makes_up_a_shortfall():
    rows = hard_rows(7000, 0)
    learned = {f"c{n}" for n in range(15)}  # The model will be wrong on later rows of the other 45 classes.
    write("train.csv", table(row for row in rows[:4000] if row[0] in learned))
    write("recent.csv", table(rows[4000:5500]))
    write("test.csv", table(rows[5500:]))
    wltls("learn train.csv -m model")
    assert "falls short of 80%" in wltls("evaluate test.csv -m model --precision 0.8").stdout
    assert "count as mistakes" in wltls("calibrate recent.csv -m model --precision 0.8").stderr
    delivered = report("evaluate test.csv -m model")["delivered"]
    assert delivered["precision"] >= 0.8 and delivered["answers"] > 30
    assert "falls short" not in wltls("evaluate test.csv -m model").stdout


@pytest.mark.parametrize("has_tags", [False, True])
def test_evaluate_says_when_the_model_has_learned_the_rows(has_tags):
    wltls("learn train.csv -m model --none other" + " --tags" * has_tags)
    assert "has learned most of the first rows" in wltls("evaluate train.csv -m model").stderr
    assert "has learned" not in wltls("evaluate test.csv -m model").stderr


@pytest.mark.parametrize("has_tags", [False, True])
def test_calibrate_does_what_python_does(has_tags):
    rows = mixed(1200, 2)
    wltls("learn train.csv -m model --none other" + " --tags" * has_tags)
    model = (WLTLSTagger if has_tags else WLTLSClassifier).load("model")
    y = [None if y == "other" else y for y, _ in rows]
    model.calibrate([text for _, text in rows], [[one] if one else [] for one in y] if has_tags else y)
    found = report("calibrate - -m model", table([*rows, *[("", "no label")] * (not has_tags)]))
    assert found["rows"] == len(rows) and state(type(model).load("model")) == state(model)
    assert report("learn train.csv -m model --resume")["rows_learned"] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train.csv", "has learned these rows"),
        ("few.csv --precision 0.9", "at least 30 rows, and got 11"),
        ("test.csv --precision 95", "below 1"),
    ],
)
def test_a_refused_calibration_leaves_the_model_as_it_was(line, cause):
    wltls("learn train.csv -m model --shuffle")
    write("few.csv", table(mixed(10, 3)))
    before = Path("model").read_bytes()
    assert cause in wltls(f"calibrate {line} -m model", status=1).stderr
    assert Path("model").read_bytes() == before


def test_calibrate_notices_rows_of_any_learned_file():
    wltls("learn train.csv -m model")
    wltls("learn test.csv -m model")
    assert "already learned" in wltls("calibrate train.csv -m model", status=1).stderr
    new = [(y, as_text(x)) for x, y in topics(100, seed=2)]
    write("recent.csv", table(new + [row for row in mixed(300, 1) if row[0] != "other"][:20]))
    assert report("calibrate recent.csv -m model")["rows_already_learned"] == 20
