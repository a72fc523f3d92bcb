import numpy as np
import pytest
from streams import teach, tickets

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import batches


@pytest.fixture(scope="module")
def model():
    return teach(WLTLSClassifier(columns="auto", seed=0), tickets(1500))


@pytest.mark.parametrize("n_rows", [0, 1, 2, 9, 701])
@pytest.mark.parametrize("options", [{}, {"precision": 0.99}, {"among": ["c1", "c2"]}])
def test_threads_give_the_answers_of_single_calls(model, n_rows, options):
    rows = [x for x, _ in tickets(n_rows, seed=1)]
    assert list(model.predict_many(rows, threads=3, **options)) == [model.predict_one(x, **options) for x in rows]


@pytest.mark.parametrize("n_rows", [0, 1, 701])
@pytest.mark.parametrize("options", [{}, {"top_k": 3}, {"among": ["c1", "c2"]}])
@pytest.mark.parametrize("threads", [3, -1])
def test_threads_give_the_probabilities_of_one(model, n_rows, options, threads):
    rows = [x for x, _ in tickets(n_rows, seed=1)]
    expected = model.predict_proba_many(rows, **options)
    np.testing.assert_equal(model.predict_proba_many(rows, threads=threads, **options), expected)


def test_the_columns_agree_when_a_class_arrives_under_the_threads(monkeypatch):
    model, map_chunks = WLTLSClassifier(seed=0), batches.map_chunks
    model.learn_many(np.eye(3), ["a", "b", "c"])

    def learn_first(*arguments):
        model.learn_one({0: 1.0}, "d")
        return map_chunks(*arguments)

    monkeypatch.setattr(batches, "map_chunks", learn_first)
    probabilities = model.predict_proba_many(np.eye(3), threads=2)
    assert probabilities.shape == (3, 4)
    np.testing.assert_equal(probabilities, model.predict_proba_many(np.eye(3)))


def test_the_first_bad_row_is_the_one_named():
    model = teach(WLTLSClassifier(columns="auto"), [({"amount": 1.0}, "a"), ({"amount": 2.0}, "b")])
    rows = [{"amount": "a word" if i in (70, 95) else 1.0} for i in range(100)]
    with pytest.raises(TypeError, match="row 70"):
        model.predict_many(rows, threads=4)


@pytest.mark.parametrize("threads", [0, -2, 1.5, "2", None, 257])
@pytest.mark.parametrize("method", ["predict_many", "predict_proba_many"])
def test_a_bad_number_of_threads_is_refused(threads, method):
    with pytest.raises((TypeError, ValueError), match="threads"):
        getattr(WLTLSClassifier(), method)(np.eye(2), threads=threads)


def test_a_loss_may_not_call_the_model_through_threads():
    calls = []

    def loss(z):
        if calls and len(calls) < 5:
            calls.append(z)
            model.predict_many(np.eye(3), threads=2)
        return np.exp(-z)

    model = WLTLSClassifier(loss=loss)
    model.learn_many(np.eye(3), ["a", "b", "c"])
    calls.append("armed")
    with pytest.raises(RuntimeError, match="inside one of its own calls"):
        model.predict_many(np.eye(3), threads=2)
