"""Which column of a record stands for a model's plain strings, and the other way round."""

import itertools
import random

import pytest
from streams import restored, state, teach, teach_despite_failures

from wltls_stream import WLTLSClassifier

EXAMPLES = [("my card was charged twice", "billing"), ("the app crashes", "bugs"), ("where is my parcel", "shipping")]
EXTRAS = [
    {"lang": "en"},
    {"lang": "my", "channel": "mobile web"},
    {"id": "550e8400-e29b-41d4-a716-446655440000", "age": 3},
    {"page": "https://shop.example/help/contact"},
]


def auto(columns="auto"):
    return WLTLSClassifier(columns=columns, seed=0)


@pytest.mark.parametrize("columns", ["auto", "words"])
@pytest.mark.parametrize("name", ["text", "body", "a", 7])
@pytest.mark.parametrize("extras", EXTRAS)
def test_a_model_of_plain_strings_finds_the_text_in_a_record(extras, name, columns):
    model = teach(auto(columns), EXAMPLES)
    assert [model.predict_one(extras | {name: x}) for x, _ in EXAMPLES] == [y for _, y in EXAMPLES]
    model.learn_one(extras | {name: "please delete this account and all of its data"}, "privacy")
    for copy in model, restored(state(model)):
        assert copy.predict_one("delete account") == "privacy"
        assert copy.predict_one({name: "crashes"}) == "bugs"


@pytest.mark.parametrize(("extras", "times"), [({"lang": "en"}, 1), *((extras, 6) for extras in EXTRAS)])
def test_a_model_of_one_text_takes_plain_strings_after_a_record_with_more(extras, times):
    stream = [({"text": x}, y) for x, y in EXAMPLES * times] + [({"text": "refund me"} | extras, "returns")]
    model = teach(auto(), stream)
    for copy in model, restored(state(model)):
        assert [copy.predict_one(x) for x in ("it crashes", "a refund")] == ["bugs", "returns"]


@pytest.mark.parametrize("text", ["", "hi"])
@pytest.mark.parametrize("extras", [{"lang": "en"}, {"footer": "the app is where my card was"}, *EXTRAS[1:]])
def test_a_first_record_with_little_text_does_not_hide_the_text_column(extras, text):
    model = teach(auto(), [*EXAMPLES, (extras | {"text": text}, "other")])
    for copy in model, restored(state(model)):
        assert [copy.predict_one({"text": x}) for x in ("charged twice", "it crashes")] == ["billing", "bugs"]


def test_columns_that_share_their_words_are_still_told_apart():
    trips = [({"from": "paris", "to": "rome"}, "south"), ({"from": "rome", "to": "paris"}, "north")]
    model = teach(auto(), EXAMPLES + trips)
    assert [model.predict_one(x | {"n": 1}) for x, _ in trips] == ["south", "north"]


def test_a_batch_refuses_the_plain_strings_that_a_loop_refuses():
    rng, outcomes = random.Random(0), set()
    for n_before, cut in itertools.product([0, 1, 14, 15, 16] * 8, [0, 1, 15]):
        records = [{name: "x" * rng.randint(1, 4) for name in rng.sample("abc", rng.randint(1, 2))} for _ in range(2)]
        rows = [{"a": "word"}] * n_before + records + ["plain"]
        cut = min(cut, len(rows) - 1)
        looped, batched = (teach(auto(), [(x, "y") for x in rows[:cut]]) for _ in range(2))
        try:
            teach(looped, [(x, "y") for x in rows[cut:]])
        except TypeError:
            outcomes.add("refused")
            before = state(batched)
            with pytest.raises(TypeError, match="no single column of text"):
                batched.learn_many(rows[cut:], ["y"] * len(rows[cut:]))
            assert state(batched) == before
        else:
            outcomes.add("learned")
            batched.learn_many(rows[cut:], ["y"] * len(rows[cut:]))
            assert state(batched) == state(looped)
    assert outcomes == {"refused", "learned"}


def test_a_failed_allocation_does_not_choose_another_column(fail_after):
    stream = [*EXAMPLES, ({"lang": "en", "text": " ".join(f"the app{n}x crashes" for n in range(300))}, "bugs")]
    model = auto()
    teach_despite_failures(model, stream, fail_after)
    assert state(model) == state(teach(auto(), stream))
