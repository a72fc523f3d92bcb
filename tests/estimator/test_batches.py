"""The mini-batch methods against loops over the single ones."""

import enum
import math
import signal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import feature_extraction
from scipy import sparse
from streams import state, teach, topics

from wltls_stream import WLTLSClassifier

RNG = np.random.default_rng(0)
VALUES = (RNG.normal(size=(1500, 40)) * (RNG.random((1500, 40)) < 0.3)).astype(np.float32).astype(float)
LABELS = [f"c{index}" for index in VALUES.argmax(axis=1)]
NAMES = [f"column {'x' * index}" for index in range(40)]
FRAME = pd.DataFrame(VALUES, columns=NAMES, index=np.arange(1500)[::-1] * 2)
BATCHES = {
    "array": VALUES,
    "fortran": np.asfortranarray(VALUES, np.float32),
    "objects": VALUES.astype(object),
    "csr": sparse.csr_matrix(VALUES),
    "coo": sparse.coo_array(VALUES),
    "pandas": FRAME,
    "nullable": FRAME.astype("Float64"),
    "sparse pandas": FRAME.astype(pd.SparseDtype(float, 0)),
    "nan-filled pandas": FRAME.replace(0, np.nan).astype(pd.SparseDtype(float)),
    "polars": pl.DataFrame(VALUES, schema=NAMES),
}


def dicts(X):
    return [dict(zip(getattr(X, "columns", range(40)), row, strict=True)) for row in VALUES.tolist()]


@pytest.mark.parametrize("X", BATCHES.values(), ids=BATCHES)
def test_a_batch_equals_the_loop(X):
    weights = RNG.choice([0, 0.5, 1, 2], len(VALUES))
    one, many = WLTLSClassifier(seed=0, idf=True, width=3), WLTLSClassifier(seed=0, idf=True, width=3)
    for x, y, w in zip(dicts(X), LABELS, weights, strict=True):
        one.learn_one(x, y, w)
    many.learn_many(X, pd.Series(LABELS), weights)
    assert state(many) == state(one)
    assert list(many.predict_many(X)) == [one.predict_one(x) for x in dicts(X)]
    expected = [[p[y] for y in one.classes] for p in map(one.predict_proba_one, dicts(X))]
    assert np.array_equal(np.asarray(many.predict_proba_many(X)), expected)


def test_answers_come_in_the_inputs_kind():
    model = WLTLSClassifier(seed=0)
    model.learn_many(FRAME, LABELS)
    best = model.predict_proba_one(dicts(FRAME)[7], top_k=2)
    row = tuple(item for pair in best.items() for item in pair)
    assert model.predict_many(FRAME).index.equals(FRAME.index)
    assert list(model.predict_proba_many(FRAME).columns) == model.classes
    ranking = model.predict_proba_many(FRAME, top_k=2)
    assert list(ranking.columns) == ["label_1", "probability_1", "label_2", "probability_2"]
    assert tuple(ranking.loc[FRAME.index[7]]) == row
    assert model.predict_proba_many(BATCHES["polars"], top_k=2).row(7) == row
    assert model.predict_many(BATCHES["polars"]).dtype == pl.String


@pytest.mark.parametrize("k", [1, 35, 100])
def test_top_k_of_a_matrix_is_a_pair_of_arrays(k):
    model = WLTLSClassifier(seed=0, top_k=k)
    model.learn_many(VALUES, VALUES.argmax(axis=1))
    labels, probabilities = model.predict_proba_many(BATCHES["csr"])
    assert labels.shape == probabilities.shape == (1500, min(k, 40))
    assert labels.dtype.kind == "i"
    assert list(zip(labels[-1], probabilities[-1], strict=True)) == list(
        model.predict_proba_one(dicts(VALUES)[-1]).items()
    )


@pytest.mark.parametrize("X", [FRAME[:4], BATCHES["polars"][:4], VALUES[:4]], ids=["pandas", "polars", "array"])
def test_mixed_labels_keep_their_types(X):
    labels = [1, "1", (2, 3), 2**70]
    model = WLTLSClassifier(seed=0)
    assert list(model.predict_many(X)) == [None] * 4
    for _ in range(5):
        model.learn_many(X, labels)
    assert list(model.predict_many(X)) == labels
    assert len(model.predict_many(X[:0])) == 0


@pytest.mark.parametrize("X", [FRAME[:2], BATCHES["polars"][:2], VALUES[:2]], ids=["pandas", "polars", "array"])
@pytest.mark.parametrize(
    "labels", [list(enum.IntEnum("E", "a b")), list(enum.StrEnum("E", "a b")), np.array([1, 2], "M8[ns]")], ids="isd"
)
def test_labels_that_look_like_plain_ones_keep_their_types(X, labels):
    model = WLTLSClassifier(seed=0)
    model.learn_many(X, labels)
    assert {type(label) for label in model.predict_many(X)} == {type(labels[0])}


def test_duplicate_entries_of_a_sparse_row_add_up():
    X = sparse.csr_array(([1.0, 2.0, 4.0, 5.0, -5.0], [3, 1, 3, 2, 2], [0, 5]), shape=(1, 9))
    model = WLTLSClassifier(seed=0)
    model.learn_many(X, ["y"])
    assert state(model) == state(teach(WLTLSClassifier(seed=0), [({3: 5, 1: 2}, "y")]))


def test_a_mini_batch_text_pipeline():
    texts, labels = zip(*[(" ".join(x), y) for x, y in topics(600)], strict=True)
    pipeline = feature_extraction.BagOfWords() | WLTLSClassifier(idf=True, seed=0)
    pipeline.learn_many(pd.Series(texts), pd.Series(labels))
    assert list(pipeline.predict_many(pd.Series(texts))) == [pipeline.predict_one(text) for text in texts]
    assert pipeline.predict_one("w3_1 w3_2") == "c3"


def with_bad_value(values, value):
    values = np.array(values, dtype=None if isinstance(value, float) else object)
    values[(1400, 5)[: values.ndim]] = value
    return values


@pytest.mark.parametrize(
    ("X", "y", "w", "message"),
    [
        (with_bad_value(VALUES, math.nan), LABELS, 1, "row 1400: the feature 5 .*nan"),
        (sparse.csr_array(with_bad_value(VALUES, math.inf)), LABELS, 1, "row 1400: the feature 5 .*inf"),
        (
            pd.DataFrame(with_bad_value(VALUES, "text"), columns=NAMES),
            LABELS,
            1,
            "row 1400.*'column xxxxx'.*OneHotEncoder",
        ),
        (pl.DataFrame({"a": [1, None]}), "ab", 1, "row 1: the feature 'a'"),
        (pa.table({"a": pa.array([1.5, None, 2.5]).dictionary_encode()}), list("abc"), 1, "row 1: the feature 'a'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ["y"], 1, "several columns named 'a'"),
        (VALUES, with_bad_value(LABELS, None), 1, "row 1400: the label"),
        (VALUES, LABELS, with_bad_value(np.ones(1500), -1.0), "row 1400: the weight"),
        (pd.DataFrame({"a": pd.arrays.SparseArray([0, 0, "x"], fill_value=0)}), list("abc"), 1, "row 2.*'a'"),
        (pl.DataFrame({"a": np.ones((2, 3))}), list("ab"), 1, "row 0.*'a'"),
        (np.ma.array(np.ones((2, 1), object), mask=[[0], [1]]), list("ab"), 1, "row 1"),
        (VALUES[:2], list("ab"), np.ma.array([1, 2], mask=[0, 1]), "row 1: the weight"),
        (VALUES[:2], {0: "a", 1: "b"}, 1, "y must be"),
        (VALUES, LABELS[1:], 1, "1500 rows, but y has 1499"),
        (VALUES[0], ["y"], 1, "two dimensions"),
        ([{"a": 1}], ["y"], 1, "X must be"),
        (VALUES, [*LABELS[:-1], "one too many"], 1, "row 1499.*n_classes=40"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_and_nothing_is_learned(X, y, w, message):
    model = WLTLSClassifier.paper(40, 4, seed=0)
    before = state(model)
    with pytest.raises((TypeError, ValueError), match=message):
        model.learn_many(X, y, w)
    assert state(model) == before


def assert_learned_the_first_rows(model, error, X, y):
    assert 0 < error.rows_learned < len(y)
    assert f"first {error.rows_learned} of" in error.__notes__[0]
    expected = model.clone()
    expected.learn_many(X[: error.rows_learned], y[: error.rows_learned])
    assert state(model) == state(expected)


def test_lack_of_memory_leaves_whole_rows(fail_after):
    model = WLTLSClassifier(seed=0)
    fail_after(150)
    with pytest.raises(MemoryError) as caught:
        model.learn_many(VALUES, LABELS)
    fail_after(-1)
    assert_learned_the_first_rows(model, caught.value, VALUES, LABELS)


def test_an_interrupt_leaves_whole_rows():
    model, X, y = WLTLSClassifier(seed=0), np.tile(VALUES, (100, 1)), LABELS * 100

    def interrupt(*_):
        if model.stats()["examples"]:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            model.learn_many(X, y)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert_learned_the_first_rows(model, caught.value, X, y)


def test_an_interrupt_while_the_batch_is_checked_has_learned_no_rows():
    class Impatient(float):
        def __float__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        WLTLSClassifier().learn_many(np.array([[Impatient()]], object), ["y"])
    assert caught.value.rows_learned == 0
