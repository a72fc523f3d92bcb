import datetime
import json
import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wltls_stream._recipe import Recipe, normalize, to_number, word_counts

RECIPE_V1 = Recipe("y", {"t": "text", "c": "category", "n": "number", "v": "nested"}, {"n": [2.0, 4.0, 3.0]}, version=1)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A ab_in_the, it's 12", "a ab_in_the it s 12"),
        ("Cafe\u0301 Straße", "café strasse"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("我爱你ok", "ok 我 爱 你 我爱 爱你"),
        ("ねこ", "ね こ ねこ"),
        ("น้ำ", "น้ ้ํ ํา น้ํ ้ํา"),
        ("good👍", "good 👍"),
    ],
)
def test_the_tokens_that_saved_models_depend_on(text, tokens):
    assert word_counts(text) == dict.fromkeys(tokens.split(), 1)


@pytest.mark.parametrize("text", ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "\u22121\xa0234,5", "(1234.5)"])
@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_numbers_that_can_mean_only_one_thing(text, decimal):
    assert to_number(text, decimal) == -1234.5


def test_python_values_give_what_a_file_gives():
    expected = {"c=7": 1, "#n": 0.5, "n#1": 1, "tea": 2}
    assert RECIPE_V1({"T ": "Tea tea", "c": 7.0, "n": 4, "v": None}) == expected
    assert RECIPE_V1({"t": "Tea tea", "c": "7", "n": "4,0", "y": "label"}) == expected
    assert RECIPE_V1({"n": float("nan"), "v": {"a": [0.5, "X"]}}) == {"#v.a.0": 0.5, "v.a=x": 1}


@pytest.mark.parametrize("row", [{"n": "abc"}, {"n": float("inf")}, {"n": "1,234"}, {"other": 1}])
def test_a_row_that_does_not_fit_is_refused(row):
    with pytest.raises(ValueError, match="column"):
        RECIPE_V1(row)


def test_round_trips():
    assert (
        Recipe.from_json(json.loads(json.dumps(RECIPE_V1.to_json())))
        == RECIPE_V1
        == pickle.loads(pickle.dumps(RECIPE_V1))
    )


@pytest.mark.parametrize("key", RECIPE_V1.to_json())
@pytest.mark.parametrize("value", [3, [], "", {"n": [0.0, 0.0]}])
def test_impossible_json_is_refused(key, value):
    with pytest.raises(ValueError):
        Recipe.from_json(RECIPE_V1.to_json() | {key: value})


@given(
    st.lists(st.text("ae\u0316\u0301\u0f73\uff9e\uff76\u0344", max_size=4), max_size=4),
    st.sampled_from(["NFC", "NFKC"]),
)
def test_long_runs_of_marks_are_normalised_as_unicodedata_does(pieces, form):
    text = "x" * 1000 + "".join(piece * 20 for piece in pieces)
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_run_of_marks_reaches_unicodedata_in_order(monkeypatch):
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: text)
    assert normalize("NFC", "\u0301\u0316" * 600) == "\u0316" * 600 + "\u0301" * 600


def test_a_long_key_over_a_long_list_is_refused():
    with pytest.raises(ValueError, match=r"nested column 'v'.*limit"):
        RECIPE_V1({"v": {"k" * 30_000: [1] * 15_000}})


def test_a_recipe_of_version_2_only_gives_cells_their_types():
    recipe = Recipe("y", {"t": "text", "n": "number", "d": "date", "v": "nested", "id": "ignore"}, version=2)
    row = {"T": 7.0, "n": "1.234,5", "d": "2026-03-01", "v": "tag", "id": 1, "y": "label"}
    assert recipe(row) == {"t": "7", "n": 1234.5, "d": datetime.datetime(2026, 3, 1), "v": ["tag"]}
    assert recipe({"t": "", "n": "NA", "d": " "}) == {} and recipe("tea") == {"t": "tea"}
    assert pickle.loads(pickle.dumps(recipe)) == recipe
    with pytest.raises(ValueError, match="date column 'd': the order of day and month is ambiguous"):
        recipe({"d": "01/03/2026"})
