"""Records: their columns' kinds, missing and wrong values, numbers, ids, and limits."""

import datetime
import decimal
import math
import pickle
import random
import tracemalloc
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import checks
from streams import accuracy, restored, state, teach, teach_despite_failures, tickets

from wltls_stream import WLTLSClassifier

DAY = datetime.date(2026, 3, 1)


def auto(columns="auto", **parameters):
    return WLTLSClassifier(columns=columns, seed=0, **parameters)


def test_each_kind_by_its_names():
    model = auto({"id": "ignore", "postcode": "category", "note": "words"})
    record = {"id": object(), "payee": "Tea Co", "postcode": "B1  4-A", "note": "Big tea", "when": DAY, "new": True}
    assert set(model.features_one(record | {"amount": 12.5, "specs": {"size": [2], "tags": ["X"]}})) == {
        *["payee:tea", "payee:~<tea", "payee:~tea>", "payee:co", "payee:tea co", "payee=tea co", "postcode=b1 4-a"],
        *["note:big", "note:tea", "when.weekday=sunday", "when.month=3", "when.day=1", "new=true"],
        *["amount in [12, 14)", "amount in [12, 16)", "amount in [8, 16)", "specs.size.0", "specs.tags=x"],
        *(f"amount in {span} with {name}" for span in ("[4, 16)", "[8, 32)") for name in ("payee", "postcode", "note")),
    }


def test_without_columns_the_features_are_those_given():
    assert WLTLSClassifier().features_one({"a": 2, "zero": 0}) == {"a": 2}
    for x in "some text", {"a": "some text"}:
        with pytest.raises(TypeError, match='columns="auto"'):
            WLTLSClassifier().learn_one(x, "y")


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("auto", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT"), "", " \t", [], {"a": None}]),
        ("auto", [2, 2.0, np.int8(2), np.float32(2), decimal.Decimal(2), datetime.timedelta(seconds=2)]),
        ("auto", [DAY, datetime.datetime(2026, 3, 1), pd.Timestamp(DAY), np.datetime64(DAY, "ns"), "2026-03-01"]),
        ("auto", [["a", "b"], ("B", "A"), {"a", "b"}, np.array(["a", "b"])]),
        ("category", [7, 7.0, "7", "7.0", np.int64(7), " 7 "]),
        ("date", [datetime.datetime(2026, 3, 1, 9, 30), "2026-03-01 09:59", "2026-03-01T09:00:00+05:00"]),
    ],
)
def test_values_that_mean_the_same(kind, values):
    features = [auto({"c": kind}).features_one({"c": value}) for value in values]
    assert features == [features[0]] * len(values)
    assert bool(features[0]) == (values[0] is not None)


def test_categories_keep_their_punctuation():
    assert (
        len({name for value in ["A", "A+", "A-", "-1", "1"] for name in auto("category").features_one({0: value})}) == 5
    )


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"amount": "12"}, TypeError, "'amount' has a string, but its kind, from its first value, is number"),
        ({"text": 12}, TypeError, "'text' has a number.*is text"),
        ({"text": ["a"]}, TypeError, "'text' has a list"),
        ({"when": "soon"}, TypeError, "'when' has a string.*is date"),
        ({"urgent": 2}, TypeError, "'urgent'.*is boolean"),
        ({"tags": "red"}, TypeError, "'tags'.*is nested"),
        ({"price": "cheap"}, TypeError, "'price' has a string, but its kind, given in `columns`, is number"),
        ({"amount": math.inf}, ValueError, "'amount'.*not finite"),
        ({"amount": 10**400}, ValueError, "'amount'.*not finite"),
        ({"text": b"bytes"}, TypeError, "'text'.*decode"),
        ({"\x1b": object()}, TypeError, r"\\x1b.*object"),
        ({"a": "x" * 2_000_001, "b": ["x" * 2_000_000]}, ValueError, "limit of 4,000,000 characters"),
        ({"tags": [[0] * 1100] * 1000}, ValueError, "limit of 1,048,576 values"),
        ({"tags": eval("[" * 18 + "]" * 18)}, ValueError, "limit of 16 deep"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(change, error, message):
    model = teach(auto({"price": "number"}), tickets(50))
    before, (good, _) = state(model), tickets(1)[0]
    with pytest.raises(error, match=message):
        model.learn_one({"a new column": 1} | good | change, "a new class")
    with pytest.raises(error, match=message):
        model.predict_one(good | change)
    with pytest.raises(error, match=f"row 1: .*{message}"):
        model.learn_many([good, good | change], ["a", "b"])
    assert state(model) == before


@pytest.mark.parametrize("columns", ["number", "Auto", ["a"], {"a": "string"}, {("a",): "text"}, True])
def test_a_bad_columns_parameter_is_named(columns):
    with pytest.raises((TypeError, ValueError), match="columns"):
        auto(columns)


def test_columns_are_saved_cloned_and_fixed(tmp_path):
    given = {"id": "ignore", 3: "category"}
    model = teach(auto(given), tickets(200))
    given["text"] = model.columns["text"] = "ignore"
    model.save(tmp_path / "model")
    copies = [WLTLSClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    assert [copy.columns for copy in [*copies, model.clone()]] == [{"id": "ignore", 3: "category"}] * 3
    assert all(
        state(teach(copy, tickets(99, seed=1))) == state(teach(model.clone(), tickets(200) + tickets(99, seed=1)))
        for copy in copies
    )
    with pytest.raises(AttributeError, match="columns is fixed"):
        model.columns = None


def test_rivers_checks():
    checks.check_estimator(auto())


def test_neither_the_order_of_columns_nor_predicting_first_matters():
    plain, other = auto(), auto()
    for step, (x, y) in enumerate(tickets(300)):
        backwards = dict(reversed(x.items()))
        other.predict_one(backwards)
        if step % 3 == 0:
            x["text"] = backwards["text"] = x["text"][::-1]
        if step % 5 == 0:
            x["tags"].append("late")
        plain.learn_one(x, y)
        other.learn_one(backwards, y)
    assert state(plain) == state(other)


def test_a_plain_string_stands_for_the_only_column_of_text():
    examples = [("card charged twice", "billing"), ("the app crashes", "bugs")]
    assert teach(auto(), examples).predict_one({"body": "it crashes", "age": 3}) == "bugs"
    assert teach(auto(), [({"body": x, "age": 3}, y) for x, y in examples]).predict_one("it crashes") == "bugs"
    records = [{"subject": x, "body": x} for x, _ in examples]
    with pytest.raises(TypeError, match="no single column of text"):
        teach(auto(), zip(records, "ab", strict=True)).predict_one("it crashes")
    model = auto()
    with pytest.raises(TypeError, match=r"row 2: .*no single column of text"):
        model.learn_many([*records, "it crashes"], list("abc"))
    assert model.classes == []


def test_a_second_column_of_text_ends_that_but_a_date_in_a_string_does_not():
    records = [{"id": "T1", "body": None}, {"id": "T2", "body": "the app crashes"}]
    model = teach(auto(), zip(records, "ab", strict=True))
    for copy in model, restored(state(model)):
        with pytest.raises(TypeError, match="no single column of text"):
            copy.predict_one("it crashes")
    with pytest.raises(TypeError, match=r"row 2: .*no single column of text"):
        auto().learn_many([*records, "it crashes"], list("abc"))
    model = auto()
    model.learn_many([{"on": "2026-03-01", "body": "card"}, "the app crashes", None], list("abc"))
    assert model.predict_one("card") == "a"


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e3, 1e9), (-1e300, 0), (1, -50)])
def test_numbers_need_no_scaler(unit, offset):
    rng = random.Random(0)
    stream = [
        ({"n": offset + unit * (y + rng.uniform(0, 0.6)), "noise": rng.random()}, y)
        for y in rng.choices(range(6), k=1500)
    ]
    outlier = ({"n": 1.7e308}, 0)
    assert accuracy(teach(auto(), [outlier, *stream[:1200]]), stream[1200:]) > 0.9


@settings(max_examples=30)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=90))
def test_a_number_lies_in_its_bins_and_is_placed_by_the_median(numbers):
    model = teach(auto(), [({"n": number}, "y") for number in numbers])
    sample, x = state(model).array("column_samples").tolist(), numbers[0]
    assert sample == sorted(sample) and set(sample) <= set(numbers) and len(sample) == min(len(numbers), 63)
    features, median = model.features_one({"n": x}), sample[len(sample) // 2]
    assert np.sign(features.pop("n", 0)) == np.sign(x / 2 - median / 2)
    for name in features:
        low, high = map(float, name.partition("[")[2].partition(")")[0].split(","))
        assert low - 1e-14 * abs(x) - 1e-300 * max(1, high - low) <= x <= high + 1e-14 * abs(x)
    assert len(features) == 3 and restored(state(model)).stats() == model.stats()


@pytest.mark.parametrize(
    "make",
    [
        lambda n, rng: n,
        lambda n, rng: f"ticket-{n}",
        lambda n, rng: f"Order {n:06}",
        lambda n, rng: uuid.UUID(int=rng.getrandbits(128)),
        lambda n, rng: f"{rng.getrandbits(128):032x}",
        lambda n, rng: datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=977 * n),
        lambda n, rng: (datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=977 * n)).isoformat(),
        lambda n, rng: (datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=977 * n)).ctime(),
        lambda n, rng: "0000" if n % 2 else f"A{n}",
        lambda n, rng: f"DE{n % 90 + 10} {rng.getrandbits(30)} 00{n} {rng.getrandbits(30)} 12 3",
        lambda n, rng: f"{rng.getrandbits(800):x}",
        lambda n, rng: {"request": f"r{n}"},
    ],
)
def test_ids_and_timestamps_do_not_bloat_the_model(make):
    rng, stream = random.Random(0), [(x["text"], y) for x, y in tickets(8000)]
    plain = teach(auto(), [({"text": text}, y) for text, y in stream])
    records = [({"text": text, "id": make(n, rng)}, y) for n, (text, y) in enumerate(stream)]
    model = teach(auto(), records)
    assert model.stats()["features"] < plain.stats()["features"] + 800
    assert accuracy(model, records[-300:]) > 0.97


def test_codes_that_come_again_are_learned_and_a_named_column_always_is():
    rng = random.Random(0)
    stream = [({"customer": f"C{n}", "channel": "web"}, n % 20) for n in rng.choices(range(2000), k=16_000)]
    assert accuracy(teach(auto(), stream[:15_000]), stream[15_000:]) > 0.97
    once = [({"sku": f"A{n}", "channel": "web"}, n % 20) for n in range(500)]
    assert accuracy(teach(auto({"sku": "category"}), once), once) > 0.97


@pytest.mark.parametrize("w", [0.2, 5])
def test_the_id_budget_does_not_depend_on_the_weights(w):
    rng, plain, weighted = random.Random(0), auto(), auto()
    for i, n in enumerate(rng.choices(range(300), k=2000)):
        x = {"customer": f"C{n}", "order": f"40{n}-{10**6 + i}"}
        plain.learn_one(x, n % 20)
        weighted.learn_one(x, n % 20, w=w)
    assert weighted.stats()["features"] == plain.stats()["features"]


@pytest.mark.parametrize("form", ["https://shop{}.example/item/{}", "40{}-{}"])
def test_the_words_that_come_again_in_an_id_are_learned(form):
    rng = random.Random(0)
    stream = [({"id": form.format(y, 10**6 + n), "by": "web"}, y) for n, y in enumerate(rng.choices(range(60), k=6000))]
    model = teach(auto(), stream[:5000])
    assert accuracy(model, stream[5000:]) > 0.97 and model.stats()["features"] < 2500


def test_a_long_text_does_not_drown_a_category():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(3000)]
    stream = [
        ({"body": " ".join(rng.choices(words, k=150)), "team": "abcde"[y] * 4}, y) for y in rng.choices(range(5), k=400)
    ]
    assert accuracy(teach(auto(), stream[:300]), stream[300:]) > 0.95


def test_endless_new_columns_stay_within_the_budget_and_the_real_ones_stay():
    model = auto(max_size=1)
    for n, (x, y) in enumerate(tickets(20_000)):
        model.learn_one(x | {f"a column that comes once {n}": n}, y)
        assert model.stats()["bytes"] <= 2**20
    assert restored(state(model)).stats() == model.stats()
    # A stale column lives about as long as a term that came once, and a MiB holds thousands of those.
    assert len(state(model).array("column_kinds")) < 4000
    assert accuracy(model, tickets(200, seed=1)) > 0.9
    with pytest.raises(TypeError, match="amount"):
        model.predict_one({"amount": "12"})


def test_a_long_key_over_a_long_list_costs_its_length_once():
    model = auto()
    tracemalloc.start()
    try:
        model.learn_one({"a": {"k" * 30_000: [1] * 10_000}}, "y")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.stats()["features"] == 10_000 and peak < 20 * 2**20


def test_every_failed_allocation_leaves_the_model_as_it_was(fail_after):
    stream = [(x | {f"a late column with a long name {n // 9}": n}, y) for n, (x, y) in enumerate(tickets(25))]
    model = auto()
    failures = teach_despite_failures(model, stream, fail_after)
    assert all(n > 0 for n in failures)
    assert state(model) == state(teach(auto(), stream))


def test_debug_one_speaks_of_words_and_columns():
    model = teach(auto(), [("Café closed", "food"), ("fuel pump", "car")] * 3)
    lines = model.debug_one("the CAFE, by a pump, closed").splitlines()
    assert "'food'" in lines[1] and "'cafe' +" in lines[2] and "'pump' -" in lines[3] and "~" not in "".join(lines)
    model = teach(auto(), [({"payee": "Corner Grocer", "sum": 5}, "food"), ({"payee": "Fuel", "sum": 90}, "car")] * 3)
    lines = model.debug_one({"payee": "Corner Grocer", "sum": 90}).splitlines()
    assert "'grocer' in 'payee' +" in lines[2] and "column 'payee' +" in lines[2] and "column 'sum' -" in lines[3]
