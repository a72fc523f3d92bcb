"""What counts as a key, a value, a label and a parameter, and that bad ones change nothing."""

import collections
import decimal
import fractions
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from river import optim, utils
from streams import restored, state, teach, topics, trained

from wltls_stream import WLTLSClassifier

GOOD = {"a new feature": 1.0}
keys = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.binary() | st.text(st.characters()),
    lambda parts: st.lists(parts, max_size=3).map(tuple),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("x", "y", "w", "error", "message"),
    [
        (GOOD | {"bad": math.nan}, "y", 1, ValueError, "'bad'.*nan"),
        (GOOD | {"bad": -math.inf}, "y", 1, ValueError, "'bad'.*inf"),
        (GOOD | {"bad": np.float32("nan")}, "y", 1, ValueError, "'bad'.*nan"),
        (GOOD | {"bad": 10**400}, "y", 1, ValueError, "'bad'"),
        (GOOD | {"bad": "1.5"}, "y", 1, TypeError, "'bad'.*OneHotEncoder"),
        (GOOD | {"bad": None}, "y", 1, TypeError, "'bad'"),
        (GOOD | {"bad": 1j}, "y", 1, TypeError, "'bad'"),
        (GOOD | {"bad": np.ones(1)}, "y", 1, TypeError, "'bad'"),
        (GOOD | {"\x1b[2J": []}, "y", 1, TypeError, r"\\x1b"),
        (GOOD | {frozenset(): 1}, "y", 1, TypeError, "frozenset"),
        (GOOD | {("a", object): 1}, "y", 1, TypeError, "key"),
        (GOOD | {math.nan: 1}, "y", 1, ValueError, "key is NaN"),
        ({"k" * (2**20 + 1): 1}, "y", 1, ValueError, "limit"),
        ("some text", "y", 1, TypeError, "x must be a dict"),
        (GOOD, None, 1, ValueError, "label y"),
        (GOOD, math.nan, 1, ValueError, "label y"),
        (GOOD, np.float32("nan"), 1, ValueError, "label y"),
        (GOOD, (("a", np.float32("nan")),), 1, ValueError, "label y"),
        (GOOD | {"bad": np.timedelta64(1, "D")}, "y", 1, TypeError, "'bad'"),
        (GOOD, pd.NA, 1, ValueError, "label y"),
        (GOOD, ["list"], 1, TypeError, "label y"),
        (GOOD, "y", -1, ValueError, "weight w"),
        (GOOD, "y", math.nan, ValueError, "weight w"),
        (GOOD, "y", 1e300, ValueError, "weight w"),
        (GOOD, "y", "1", TypeError, "weight w"),
    ],
    ids=lambda value: str(value)[:20].encode("unicode_escape").decode(),
)
def test_bad_input_is_named_and_changes_nothing(x, y, w, error, message):
    model = trained(100)
    before = state(model)
    with pytest.raises(error, match=message):
        model.learn_one(x, y, w)
    assert state(model) == before


def test_too_many_features_are_refused():
    with pytest.raises(ValueError, match="limit of 1048576"):
        WLTLSClassifier().predict_one(dict.fromkeys(range(2**20 + 1), 1))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("width", 1), ("width", 2.5), ("width", 200), ("width", 10**30), ("rerank", -1), ("rerank", True)],
        *[("loss", "huber"), ("loss", 3), ("loss", optim.losses.Squared()), ("loss", optim.losses.Log)],
        *[("idf", "yes"), ("top_k", 0), ("seed", "0"), ("assignment", "best"), ("paper_classes", 10)],
        *[("max_size", 0), ("max_size", math.nan), ("max_size", 1e-4), ("forgetting", 1), ("forgetting", -0.1)],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        WLTLSClassifier(**{name: value})
    model = trained(50)
    before = state(model)
    with pytest.raises((TypeError, ValueError, AttributeError), match=name):
        setattr(model, name, value)
    assert state(model) == before


@pytest.mark.parametrize(
    ("loss", "error"),
    [(lambda z: z * math.nan, ValueError), (lambda z: 1.0, ValueError), (lambda z: z.no, AttributeError)],
)
def test_a_broken_loss_changes_nothing(loss, error):
    model = trained(50)
    model.loss = loss
    before = state(model)
    with pytest.raises(error):
        model.learn_one(GOOD, "new")
    assert state(model) == before


@given(st.lists(keys, max_size=40))
def test_there_is_one_feature_for_each_distinct_key(some_keys):
    model = WLTLSClassifier()
    for key in some_keys * 2:
        model.learn_one({key: 1}, "y")
    assert model.stats()["features"] == len(set(some_keys))


def test_keys_are_one_feature_exactly_when_python_finds_them_equal():
    equal = [
        [1, 1.0, True, np.int8(1), np.float32(1), np.True_],
        [0, -0.0],
        [2**80, 2.0**80],
        [2**63, np.uint64(2**63)],
        [("a", 1), ("a", 1.0), (np.str_("a"), True)],
        *[["x" * n, np.str_("x" * n)] for n in range(20)],
        *[[key] for key in ["1", b"1", (1,), ((1,),), ("ab", "c"), ("a", "bc"), "\ud800", "é", "x\0", None, (), 0.5]],
    ]
    model = WLTLSClassifier()
    for count, group in enumerate(equal, 1):
        for key in group:
            model.learn_one({key: 1}, "y")
            assert model.stats()["features"] == count, key


@pytest.mark.parametrize(
    "x",
    [
        {"a": True, "b": np.int16(2), "zero": 0},
        {"a": decimal.Decimal(1), "b": fractions.Fraction(2)},
        {"a": np.True_, "b": np.float32(2)},
        collections.Counter("abb"),
        utils.VectorDict({"a": 1.0, "b": 2.0}),
    ],
)
def test_other_kinds_of_number_and_dict(x):
    expected = teach(WLTLSClassifier(seed=0), [({"a": 1.0, "b": 2.0}, "y")])
    assert state(teach(WLTLSClassifier(seed=0), [(x, "y")])) == state(expected)


@pytest.mark.parametrize("parameters", [{}, {"idf": True}, {"rerank": 0}, {"forgetting": 0.5}])
def test_extreme_values_and_weights_leave_a_working_model(parameters):
    model = trained(**parameters)
    for x in [{}, {"w1_1": 1e300, "b": -1.7e308}, {"w1_1": 1e-300}, {"a": 5e-324, "b": 1e300}]:
        for w in [1e-300, 1, 1e12]:
            model.learn_one(x, f"weight {w}", w)
            probabilities = model.predict_proba_one(x).values()
            assert all(0 <= p <= 1 for p in probabilities)
            assert sum(probabilities) == pytest.approx(1, abs=1e-9)
    assert restored(state(model)).stats() == model.stats()


def test_the_papers_recipe_refuses_what_would_overflow():
    with pytest.raises(ValueError, match=r"'big'.*1e\+300"):
        WLTLSClassifier.paper(5, 2).learn_one({"big": 1e300}, "y")


def test_labels_compare_as_in_a_dict():
    labels = [1, "1", b"1", (1,), frozenset([1]), int, -1, -2, 1.5]
    model = teach(WLTLSClassifier(), [({index: 1}, label) for index, label in enumerate(labels)] * 3)
    for same in [True, 1.0, np.int64(1), decimal.Decimal(1)]:
        model.learn_one({0: 1}, same)
    assert model.classes == labels
    assert [model.predict_one({index: 1}) for index in range(len(labels))] == labels


def test_a_weight_of_zero_registers_nothing():
    model = trained(50)
    before = state(model)
    model.learn_one(GOOD, "new", w=0)
    assert state(model) == before


@pytest.mark.parametrize("parameters", [{}, {"rerank": 0}, {"idf": True, "width": 3}])
def test_predicting_first_changes_nothing_even_if_the_dict_changes(parameters):
    plain, predicting = (WLTLSClassifier(seed=0, **parameters) for _ in range(2))
    long = "a long key that ends in "
    changes = [{}, {"short": 2}, {long + "a": 0, long + "b": 1}, {"short": 0}, {"more": 1}, {}, {}]
    for step, (x, y) in enumerate(topics(700, 60)):
        x |= {"short": 1, long + "a": 1}
        before = state(predicting) if step % 50 == 0 else None
        predicting.predict_one(x)
        if step % 3 == 0:
            predicting.predict_proba_one(x, top_k=step % 70 + 1)
        assert before is None or state(predicting) == before
        x |= changes[step % len(changes)]
        plain.learn_one(x, y)
        predicting.learn_one(x, y)
    assert state(plain) == state(predicting)
