import json
import pickle

import pytest

from wltls_stream._recipe import Recipe, count_tokens, to_number

RECIPE = Recipe("y", {"t": "text", "c": "category", "n": "number", "v": "nested"}, {"n": [2.0, 4.0, 3.0]})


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
    assert count_tokens(text) == dict.fromkeys(tokens.split(), 1)


@pytest.mark.parametrize("text", ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "\u22121\xa0234,5", "(1234.5)"])
@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_numbers_that_can_mean_only_one_thing(text, decimal):
    assert to_number(text, decimal) == -1234.5


def test_python_values_give_what_a_file_gives():
    expected = {"c=7": 1, "#n": 0.5, "n#1": 1, "tea": 2}
    assert RECIPE({"T ": "Tea tea", "c": 7.0, "n": 4, "v": None}) == expected
    assert RECIPE({"t": "Tea tea", "c": "7", "n": "4,0", "y": "label"}) == expected
    assert RECIPE({"n": float("nan"), "v": {"a": [0.5, "X"]}}) == {"#v.a.0": 0.5, "v.a=x": 1}


@pytest.mark.parametrize("row", [{"n": "abc"}, {"n": float("inf")}, {"n": "1,234"}, {"other": 1}])
def test_a_row_that_does_not_fit_is_refused(row):
    with pytest.raises(ValueError, match="column"):
        RECIPE(row)


def test_round_trips():
    assert Recipe.from_json(json.loads(json.dumps(RECIPE.to_json()))) == RECIPE == pickle.loads(pickle.dumps(RECIPE))


@pytest.mark.parametrize("key", RECIPE.to_json())
@pytest.mark.parametrize("value", [2, [], "", {"n": [0.0, 0.0]}])
def test_impossible_json_is_refused(key, value):
    with pytest.raises(ValueError):
        Recipe.from_json(RECIPE.to_json() | {key: value})
