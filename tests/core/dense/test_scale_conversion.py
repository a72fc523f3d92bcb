"""A large model changes its scale a few classes at a time."""

import numpy as np
import pytest
from streams import restored, state

from wltls_stream import WLTLSClassifier


def n_unconverted(model):
    return state(model).scalar("space_unconverted")


def midway(n_classes, length):
    """Return a model whose latest example began a conversion, and each class's vector."""
    X = np.random.default_rng(0).standard_normal((2 * n_classes, length))
    X[n_classes:] = 2 * X[n_classes:] + 2
    model = WLTLSClassifier(columns="auto", seed=0)
    model.learn_many(X[:n_classes], np.arange(n_classes))
    saved = state(model)
    n = n_classes + saved.scalar("space_next_check") - saved.scalar("space_age")
    model.learn_many(X[n_classes:n], np.arange(n_classes, n))
    assert n_unconverted(model) > 0
    return model, X[:n]


@pytest.mark.parametrize("n_classes", [1500, 3000])
def test_an_example_converts_as_many_classes_in_any_model(n_classes):
    model, X = midway(n_classes, 128)
    left = [len(X), n_unconverted(model)]
    for label in range(12):
        model.learn_one(X[label], label)
        left.append(n_unconverted(model))
    assert max(-np.diff(left)) == 342 and left[-1] == 0
    assert not state(model).array("axis_shifts").any()


@pytest.mark.parametrize("length", [6, 128])
def test_classes_of_both_scales_are_found_and_predicting_changes_nothing(length):
    model, X = midway(3000, length)
    saved = state(model)
    for label in range(50, len(X), 50):
        best = model.explain_one(X[label])[0]
        assert best["label"] == label and best["nearest"] < 0.05
    assert state(model).arrays == saved.arrays


def test_what_a_class_learns_before_its_turn_is_converted_with_it():
    model, X = midway(3000, 128)
    model.learn_one(X[100], 100)
    assert n_unconverted(model) > 100
    model.learn_many(X[200:212], np.arange(200, 212))
    after = state(model)
    expected = (X[100] - after.array("axis_centres")) * after.array("axis_inverses")
    assert after.array("profile_means").reshape(-1, 128)[100] == pytest.approx(expected, abs=1e-4)
    assert model.explain_one(X[100])[0]["nearest"] < 0.05


def test_a_model_saved_during_a_conversion_goes_on_with_the_same_bits():
    model, X = midway(3000, 128)
    reloaded = restored(state(model))
    for x in X[:12]:
        for one in (model, reloaded):
            one.learn_one(x, 7)
        reloaded = restored(state(reloaded))
        assert reloaded.predict_proba_one(x) == model.predict_proba_one(x)
    assert state(reloaded).arrays == state(model).arrays
