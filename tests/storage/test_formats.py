"""Files and pickles that releases wrote. They open whole, answer as they did, and go on learning."""

import ast
import io
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from streams import restored, state, teach, topics, trained

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._storage import schema
from wltls_stream.cli import main
from wltls_stream.readers import Reader

FORMATS = Path(__file__).parent.parent / "formats"
MODELS = sorted(path.stem for path in FORMATS.glob("version*-*.wltls"))
in_both_forms = pytest.mark.parametrize("form", ["wltls", "pickle"])


def opened(name, form):
    file = FORMATS / f"{name}.{form}"
    kind = WLTLSTagger if name.endswith("tagger") else WLTLSClassifier
    return kind.load(file) if form == "wltls" else pickle.loads(file.read_bytes())


def expected_of(name):
    return json.loads((FORMATS / f"{name}.json").read_text())


def tolerance_of(name):
    """Formats 1 and 2 had postings in single precision, and migrating rounds them to eight significant bits."""
    return 0.01 if name.startswith(("version1", "version2")) else 1e-6


def assert_answers(model, answers, name):
    for x, probabilities in ast.literal_eval(answers):
        found = getattr(model, "rank_one", model.predict_proba_one)(x, top_k=3)
        assert list(found) == list(probabilities)
        assert found == pytest.approx(probabilities, abs=tolerance_of(name) if model.rerank else 1e-6)


def assert_stats(model, expected, name):
    """Formats 1 and 2 counted features and not terms, and their records had other sizes."""
    found, saved = model.stats(), state(model)
    if name.startswith(("version1", "version2")):
        is_positive = saved.array("term_hashes") % 2 == 0
        is_old_row = np.append(True, is_positive[saved.array("term_has_blocks") > 0])
        found |= {"features": is_positive.sum(), "weights": saved.array("row_sizes")[is_old_row].sum()}
        expected = {key: value for key, value in expected.items() if key != "bytes"}
    assert found.items() >= expected.items()


@in_both_forms
def test_every_kind_of_label_and_key(form):
    model, expected = opened("version1", form), expected_of("version1")
    assert repr(model.classes) == expected["classes"]
    assert_stats(model, expected["counts"], "version1")
    assert_answers(model, expected["raw rows"], "version1")
    model._recipe = None
    assert_answers(model, expected["features"], "version1")


@in_both_forms
@pytest.mark.parametrize("name", MODELS)
def test_a_model_opens_whole_and_goes_on(name, form, tmp_path):
    model, expected = opened(name, form), expected_of(name)
    assert repr(model.classes) == expected["classes"]
    assert_stats(model, expected["stats"], name)
    assert model._get_params().items() >= expected["parameters"].items()
    assert_answers(model, expected["answers"], name)
    model.save(tmp_path / "again")
    assert state(type(model).load(tmp_path / "again")) == state(model)
    for x, _ in ast.literal_eval(expected["answers"]):
        model.learn_one(x, model.classes[:1] if isinstance(model, WLTLSTagger) else model.classes[0])
    assert model.stats()["examples"] > expected["stats"]["examples"]
    assert model.max_size is None or model.stats()["bytes"] <= model.max_size * 2**20


@pytest.mark.parametrize("name", ["version1-columns", "version2-columns", "version3-columns"])
def test_a_model_of_the_command_line_gives_the_same_lines(name):
    expected = expected_of(name)["predict"]
    line = ["predict", "-", "--top-k", "2", "--json", "--model", str(FORMATS / f"{name}.wltls")]
    output = CliRunner().invoke(main, line, input=expected["input"]).stdout
    number = re.compile(r"\d\.\d+(?:e-\d+)?")
    assert number.sub("", output) == number.sub("", expected["output"])
    found, wanted = (list(map(float, number.findall(text))) for text in (output, expected["output"]))
    assert found == pytest.approx(wanted, abs=tolerance_of(name))


def test_a_bookmark_still_fits_its_file(tmp_path):
    path, rows = shutil.copy(FORMATS / "version2-columns.wltls", tmp_path), expected_of("version2-columns")["predict"]
    line = ["learn", "-", "--resume", "--json", "--model", path]
    assert json.loads(CliRunner().invoke(main, line, input=rows["input"] + "nut;a;1;;\n").stdout)["rows_learned"] == 1


def test_a_pickled_recipe_gives_the_same_features():
    recipe, expected = opened("version1-recipe", "pickle"), expected_of("version1-recipe")
    assert recipe.to_json() == expected["recipe"]
    rows = Reader(io.BytesIO(expected["input"].encode()), recipe=recipe, labels=False)
    assert [x for x, _ in rows] == ast.literal_eval(expected["features"])


def test_pickled_errors_and_metrics():
    error, top_k, coverage = opened("version1-others", "pickle")
    assert (str(error), top_k.get(), coverage.get()) == ("a.csv, line 7: a cause", 0.5, 0.5)
    *metrics, estimator = opened("version2-others", "pickle")
    assert [metric.get() for metric in metrics] == pytest.approx([0, 0.6309, 2 / 3], abs=1e-4)
    assert estimator.predict(["bolt"]).tolist() == ["b"]


def test_the_page_names_every_array():
    page = (FORMATS.parent.parent / "docs" / "format.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*`) \| ([uif])(\d+) \|", page, re.MULTILINE)
    listed = {name: f"<{kind}{int(bits) // 8}" for names, kind, bits in rows for name in re.findall(r"\w+", names)}
    assert listed == schema.TYPES | {"labels": "<u1"}


@pytest.mark.parametrize("chunk_length", [1, 7, 1000])
def test_a_migration_does_not_depend_on_where_the_chunks_end(monkeypatch, chunk_length):
    expected = state(opened("version1-forgetting", "wltls"))
    monkeypatch.setattr("wltls_stream._storage.state.CHUNK_LENGTH", chunk_length)
    monkeypatch.setattr("wltls_stream._storage.migration_2.PIECE_LENGTH", chunk_length + 2)
    assert state(opened("version1-forgetting", "pickle")) == expected


def test_a_model_opens_whole_even_if_it_is_now_over_its_budget():
    model = trained()
    tight = state(model).with_settings(max_size=0.9 * model.stats()["bytes"] / 2**20)
    assert state(restored(tight)) == tight
    assert teach(restored(tight), topics(1)).stats()["bytes"] <= 0.9 * model.stats()["bytes"]
