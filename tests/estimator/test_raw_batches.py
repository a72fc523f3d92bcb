"""Batches of strings and records against loops over the single methods."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from streams import state, teach, tickets

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import raw_batches

RECORDS, LABELS = map(list, zip(*tickets(700), strict=True))
TEXTS = [record["text"] for record in RECORDS]
NUMBERS = np.random.default_rng(0).normal(size=(700, 5))
BATCHES = {
    "records": (RECORDS, RECORDS),
    "pandas": (pd.DataFrame(RECORDS, index=range(700, 0, -1)), RECORDS),
    "nullable pandas": (pd.DataFrame(RECORDS).convert_dtypes(), RECORDS),
    "polars": (pl.DataFrame(RECORDS), RECORDS),
    "arrow": (pa.Table.from_pylist(RECORDS), RECORDS),
    "strings": (TEXTS, TEXTS),
    "array of strings": (np.array(TEXTS), TEXTS),
    "pandas series": (pd.Series([None, *TEXTS[1:]]), ["", *TEXTS[1:]]),
    "polars series": (pl.Series([None, *TEXTS[1:]]), ["", *TEXTS[1:]]),
    "array of numbers": (NUMBERS, list(NUMBERS)),
}


def auto():
    return WLTLSClassifier(columns="auto", seed=0)


@pytest.mark.parametrize(("X", "rows"), BATCHES.values(), ids=BATCHES)
def test_a_batch_equals_the_loop(X, rows, monkeypatch):
    monkeypatch.setattr(raw_batches, "VALUES_PER_CHUNK", 1000)
    one, many, weights = auto(), auto(), np.random.default_rng(0).choice([0, 1, 2], 700)
    for x, y, w in zip(rows, LABELS, weights, strict=True):
        one.learn_one(x, y, w)
    many.learn_many(X, LABELS, weights)
    assert state(many) == state(one)
    assert np.asarray(many.predict_many(X)).tolist() == [one.predict_one(x) for x in rows]
    expected = [[p[y] for y in one.classes] for p in map(one.predict_proba_one, rows)]
    assert np.array_equal(np.asarray(many.predict_proba_many(X)), expected)


def test_a_series_is_answered_with_its_index_and_a_list_with_arrays():
    model, X = teach(auto(), zip(TEXTS, LABELS, strict=True)), pd.Series(TEXTS[:2], index=["a", "b"])
    assert model.predict_many(X).to_dict() == {"a": LABELS[0], "b": LABELS[1]}
    assert model.predict_proba_many(X, top_k=2).loc["b", "label_1"] == LABELS[1]
    assert [part.shape for part in model.predict_proba_many(TEXTS[:3], top_k=2)] == [(3, 2)] * 2
    assert len(model.predict_many([])) == 0


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([{"a": 1}, {"a": "one"}], "row 1: column 'a' has a string"),
        (pd.DataFrame({"a": [1, "one"]}), "row 1: column 'a' has a string"),
        (["text", 5], "row 1: x must be a string"),
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), "several columns named 'a'"),
        (sparse.eye_array(2), "columns=None"),
        ("ab", "X must be"),
        ({"a": [1, 2]}, "X must be"),
    ],
)
def test_a_bad_batch_is_refused_whole(X, message):
    model = auto()
    with pytest.raises((TypeError, ValueError), match=message):
        model.learn_many(X, ["a", "b"])
    assert state(model) == state(auto())


def test_a_prediction_names_the_row_that_does_not_fit():
    with pytest.raises(TypeError, match="row 650: column 'amount'"):
        teach(auto(), tickets(50)).predict_many([*RECORDS[:650], {"amount": "x"}])
