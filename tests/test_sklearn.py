import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from streams import as_text, state, teach, topics

from wltls_stream import WLTLSClassifier
from wltls_stream.sklearn import Classifier

STREAM = topics(400, 12)
TEXTS, LABELS = [as_text(x) for x, _ in STREAM], [y for _, y in STREAM]
ONLINE = "A weight is not a duplicate count: duplicates add next to nothing, and the order of the rows matters"
EXCEPTIONS = {f"check_sample_weight_equivalence_on_{form}_data": ONLINE for form in ("dense", "sparse")}


@parametrize_with_checks([Classifier(), Classifier(columns="auto")], expected_failed_checks=lambda _: EXCEPTIONS)
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_it_has_the_classifiers_parameters():
    assert Classifier().get_params() == WLTLSClassifier()._get_params()


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_text_is_learned_as_river_would_in_one_fit_or_several(form):
    expected = teach(WLTLSClassifier(columns="auto", seed=0), zip(TEXTS, LABELS, strict=True))
    whole, parts = Classifier().fit(form(TEXTS), form(LABELS)), Classifier()
    for start, end in ((0, 1), (1, 9), (9, None)):
        parts.partial_fit(form(TEXTS[start:end]), LABELS[start:end])
    assert state(whole.model_) == state(parts.model_) == state(expected)
    assert parts.classes_.tolist() == sorted(set(LABELS))
    assert parts.predict(form(TEXTS[:9])).tolist() == list(map(expected.predict_one, TEXTS[:9]))
    found = dict(zip(parts.classes_, parts.predict_proba(form(TEXTS[:1]))[0], strict=True))
    assert found == pytest.approx(expected.predict_proba_one(TEXTS[0]))


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, list])
def test_records(form):
    records = [{"text": text, "size": float(n % 7)} for n, text in enumerate(TEXTS)]
    expected = teach(WLTLSClassifier(columns="auto", seed=0), zip(records, LABELS, strict=True))
    model = Classifier().fit(form(records), LABELS)
    assert state(model.model_) == state(expected)
    assert model.predict(form(records[:9])).tolist() == list(map(expected.predict_one, records[:9]))


def test_sparse_numbers_are_finished_features_in_any_form():
    X = TfidfVectorizer().fit_transform(TEXTS)
    dicts = [dict(zip(row.indices.tolist(), row.data, strict=True)) for row in X]
    expected = state(teach(WLTLSClassifier(seed=0), zip(dicts, LABELS, strict=True)))
    for form in (X, sparse.coo_array(X), X.toarray(), pd.DataFrame(X.toarray()), dicts):
        assert state(Classifier().fit(form, LABELS).model_) == expected


def named(X):
    return pd.DataFrame(X).add_prefix("x")


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.DataFrame,
        named,
        pl.DataFrame,
        lambda X: pa.table(named(X)),
        lambda X: named(X).astype("Float64"),
        lambda X: named(X).to_dict("records"),
    ],
)
def test_measurements_need_no_scaler(load, form):
    X, y = load(return_X_y=True)
    assert Classifier().fit(form(X[::2]), y[::2]).score(form(X[1::2]), y[1::2]) > 0.9


def test_dense_and_sparse_numbers_may_follow_each_other():
    X, y = load_wine(return_X_y=True)
    for first, columns in (np.asarray, "auto"), (sparse.csr_array, None):
        fitted = Classifier().fit(first(X), y)
        one, other = (
            pickle.loads(pickle.dumps(fitted)).partial_fit(form(X), y) for form in (np.asarray, sparse.coo_array)
        )
        assert one.model_.columns == columns and state(one.model_) == state(other.model_)
        assert one.predict(sparse.csr_array(X)).tolist() == one.predict(X).tolist()


@pytest.mark.parametrize(
    ("parameters", "width"), [({"idf": True}, 3), ({"paper_classes": 3, "rerank": 0}, 3), ({}, 40_000)]
)
def test_dense_numbers_are_finished_features_where_no_vector_would_do(parameters, width):
    assert Classifier(**parameters).fit(1 + np.eye(3, width), list("abc")).model_.columns is None


def test_classes_that_have_not_come_and_top_k():
    model = Classifier(top_k=2).partial_fit(TEXTS, LABELS, classes=["a", *set(LABELS)])
    [row] = model.predict_proba(TEXTS[:1])
    assert model.classes_[0] == "a"
    assert {model.classes_[n]: row[n] for n in row.nonzero()[0]} == model.model_.predict_proba_one(TEXTS[0])


def test_a_refused_call_changes_nothing():
    model = Classifier().fit(TEXTS, LABELS)
    before = state(model.model_), model.classes_.tolist()
    for call in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="weight"):
            call(["a", "b"], ["new", "newer"], sample_weight=[1, -1])
    with pytest.raises(ValueError, match="width cannot change"):
        model.set_params(width=4).partial_fit(["a"], ["new"])
    assert (state(model.model_), model.classes_.tolist()) == before
    assert model.set_params(width=16, max_size=9).partial_fit(["a"], ["new"]).model_.max_size == 9


def test_model_selection():
    assert cross_val_score(Classifier(), TEXTS, LABELS, cv=3).min() > 0.9
    assert cross_val_score(Classifier(columns="auto"), *load_wine(return_X_y=True), cv=3).mean() > 0.85
    pipeline = make_pipeline(TfidfVectorizer(), Classifier())
    search = GridSearchCV(pipeline, {"classifier__rerank": [0, 8]}, scoring="neg_log_loss", cv=2, error_score="raise")
    assert search.fit(TEXTS, LABELS).score(TEXTS, LABELS) > -1


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("columns", [None, "auto"])
@pytest.mark.parametrize("has_text", [False, True])
def test_a_table_gets_the_same_answers_in_any_container(columns, has_text):
    frame = pd.DataFrame(np.tile(np.eye(3), (5, 1)), columns=list("pqr"))
    frame, y = frame.assign(text=["card", "crash", "parcel"] * 5) if has_text else frame, list("abc") * 5
    named, unnamed = (Classifier(columns=columns).fit(X, y) for X in (frame, frame.to_numpy()))
    for X in (frame.to_numpy(), frame.to_dict("records")):
        np.testing.assert_allclose(named.predict_proba(X), named.predict_proba(frame), rtol=1e-5)
    assert list(named.model_.predict_many(frame)) == list(unnamed.predict(frame)) == y
    assert list(Classifier(columns=columns).fit(frame.to_dict("records"), y).predict(frame)) == y
    with pytest.raises(ValueError, match="no names"):
        unnamed.predict(frame.to_dict("records"))
    with pytest.raises(ValueError, match="no names"):
        Classifier(columns=columns).fit(frame.to_dict("records"), y).predict(frame.to_numpy())


def test_labels_are_neither_invented_nor_rounded():
    for missing in (None, np.nan):
        with pytest.raises(ValueError, match="needs a label"):
            Classifier().fit(["one", "two", "three"], ["a", missing, "b"])
    y = pd.Series([1, 2**53 + 1], dtype="Int64")
    assert Classifier().fit(["one", "two"], y).classes_.tolist() == y.tolist()
