"""The dense index, against NumPy in double precision, from a model's saved state."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import accuracy, blobs, state, teach

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine import engine as core

LENGTHS = st.sampled_from([2, 5, 31, 32, 33, 70, 200])


def auto(**parameters):
    return WLTLSClassifier(columns="auto", seed=0, **parameters)


def direction(z):
    z = np.concatenate([z, np.full((*z.shape[:-1], 1), 2.0)], axis=-1)
    return z / np.linalg.norm(z, axis=-1, keepdims=True)


class Reference:
    def __init__(self, model):
        self.saved = saved = state(model)
        length = len(saved.array("axis_counts"))
        self.weights = np.c_[saved.array("profile_weights").reshape(-1, length) / 1024, saved.array("profile_biases")]
        self.means = saved.array("profile_means").reshape(-1, length).astype(float)
        self.examples = saved.array("profile_examples")
        decoded = saved.array("kept_bytes").reshape(-1, length) * saved.array("kept_units")[:, None].astype(float)
        self.exemplars = np.split(
            np.c_[decoded, saved.array("kept_lifts")], np.cumsum(saved.array("profile_sizes"))[:-1]
        )

    def standard(self, x):
        return ((x - self.saved.array("axis_centres")) * self.saved.array("axis_inverses")).clip(-8, 8)

    def features(self, x, k):
        own = direction(self.standard(x))
        cosine, n, n_exemplars = direction(self.means[k]) @ own, max(self.examples[k], 1), len(self.exemplars[k])
        to_mean = 2 - 2 * cosine + 2e-5
        bandwidth = self.saved.scalar("space_blur")
        D = ((self.exemplars[k] - own) ** 2).sum(axis=1) + 2e-5 if n_exemplars else np.array([to_mean])
        exemplar_match = 1 - D.min() / bandwidth if n_exemplars and D.min() < bandwidth else 0
        cauchy = np.log(((1 + D / (600 * bandwidth + 2e-5)) ** -3).sum())
        D, to_mean = D + bandwidth, to_mean + bandwidth
        kernel_sums = [np.log((D**-power).sum()) / power for power in (2, 6)]
        of_class = [self.weights[k] @ own, np.log(n), 1 / n, 10 * cosine, -np.log(to_mean)]
        return np.array(
            [
                *of_class,
                -np.log(D.min()),
                *kernel_sums,
                cauchy,
                np.log(max(n_exemplars, 1)),
                n_exemplars == 0,
                exemplar_match,
            ]
        )

    def score(self, x, k):
        weights, features = self.saved.array("judge_weights")[:12], self.features(x, k)
        absence = self.saved.scalar("examples") - int(self.saved.array("class_last_seen")[k])
        rarity = min(0, features[1] - min(self.saved.scalar("usual_size"), 4.2)) * np.sqrt(features[2])
        return weights @ features + (1.3 + 0.3 * max(0, -weights[1])) * 2000 / (2000 + absence) * rarity


@given(LENGTHS, st.sampled_from([2, 7, 60]), st.sampled_from([0, 32]), st.integers(0, 99))
def test_the_listed_classes_and_their_scores_equal_the_reference(length, n_classes, rerank, seed):
    *stream, (x, _) = blobs(300, n_classes, seed, length, noise=1.5)
    model = teach(auto(rerank=rerank), stream)
    reference, exp_scores = Reference(model), core.shortlist_scores(model._engine, x)
    listed = [model.classes.index(label) for label in exp_scores]
    scores = np.array([reference.score(x, k) for k in listed])
    assert np.log(list(exp_scores.values())) == pytest.approx(
        (scores - scores.max()).clip(-60), abs=0.25 if length < 9 else 0.03
    )
    linear, n_best = (
        reference.weights @ direction(reference.standard(x)),
        (24 if rerank else 11) // (2 if length < 32 else 1),
    )
    assert set(np.flatnonzero(linear > np.sort(linear)[-min(n_best, len(linear))] + 0.01)) <= set(listed)


@given(LENGTHS.filter(lambda length: length >= 32), st.integers(0, 99))
def test_a_step_equals_the_reference(length, seed):
    *stream, (x, y) = blobs(400, 40, seed, length, noise=3)
    model = teach(auto(rerank=0), stream)
    before, k = Reference(model), model.classes.index(y)
    model.learn_one(x, y)
    after, z = Reference(model), before.standard(x)
    if before.saved.arrays["axis_centres"] != after.saved.arrays["axis_centres"]:
        return
    scores = before.weights @ direction(z)
    rivals = [k, *[other for other in np.argsort(-scores) if other != k][:16]]
    errors = np.eye(17)[0] - np.exp(scores[rivals]) / np.exp(scores[rivals]).sum()
    mean = before.means[k] + (z - before.means[k]) / (before.examples[k] + 1)
    expected = before.weights.copy()
    expected[rivals] += 1.5 * np.outer(np.where(abs(errors) > 0.02, errors, 0), direction(z))
    expected[k] += 10 * (direction(mean) - direction(before.means[k]))
    is_clear = np.ones(len(scores), bool)
    is_clear[rivals] = abs(abs(errors) - 0.02) > 5e-4
    is_clear[abs(scores - scores[rivals[-1]]) < 0.01] = False  # Rounding decides which is the last rival.
    assert after.means[k] == pytest.approx(mean, abs=1e-5)
    assert after.weights[is_clear] == pytest.approx(expected[is_clear], abs=0.004)


@given(LENGTHS.filter(lambda length: length > 9), st.integers(0, 99))
def test_the_moments_are_numpys_and_the_scale_stays_near_them(length, seed):
    stream = blobs(200, 9, seed, length)
    saved, X = state(teach(auto(), stream)), np.array([x for x, _ in stream], float)
    for n in range(2, len(X)):  # A value counts as at most 16 deviations from those before it.
        mean, limit = X[:n].mean(axis=0), 16 * X[:n].std(axis=0)
        X[n] = X[n].clip(mean - limit, mean + limit)
    assert saved.array("axis_means") == pytest.approx(X.mean(axis=0))
    assert saved.array("axis_variances") == pytest.approx(X.var(axis=0))
    assert np.mean((saved.array("axis_inverses") * X.std(axis=0) - 1) ** 2) < 0.03


def test_exemplars_and_means_follow_every_change_of_scale():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 50)) * np.linspace(1, 3, 400)[:, None] + np.linspace(0, 4, 400)[:, None]
    model = teach(auto(), zip(X, range(400), strict=True))
    reference = Reference(model)
    assert reference.means[20:] == pytest.approx(reference.standard(X[20:]), abs=1e-3)
    for k in range(20, 400, 20):
        best = model.explain_one(X[k])[0]
        assert best["label"] == k and best["nearest"] < 0.05


def test_nearest_is_the_distance_to_the_nearest_exemplar_of_any_subclass():
    *stream, (x, _) = blobs(300, 5)
    model = teach(auto(), stream)
    reference, own = Reference(model), direction(Reference(model).standard(x))
    nearest = {
        y: np.linalg.norm(rows - own, axis=1).min() for y, rows in zip(model.classes, reference.exemplars, strict=True)
    }
    model.merge_classes("c0", "c1")
    nearest["c1"] = min(nearest.pop("c0"), nearest["c1"])
    assert {one["label"]: one["nearest"] for one in model.explain_one(x)} == pytest.approx(nearest, abs=2e-3)
    assert f"an exemplar at the distance {nearest['c1']:.2f}" in model.debug_one(x)
    assert {one["nearest"] for one in teach(auto(rerank=0), stream).explain_one(x)} == {None}


def test_exemplars_tell_apart_what_means_cannot():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 2))
    rings = list(zip(X, (np.hypot(*X.T) * 4).astype(int) % 2, strict=True))
    assert accuracy(teach(auto(), rings[:2500]), rings[2500:]) > 0.92


@pytest.mark.parametrize("length", [3, 48])
def test_thousands_of_classes_are_found_along_their_links(length):
    rng = np.random.default_rng(0)
    centres, y = rng.standard_normal((9000, length)), rng.permutation(np.tile(np.arange(9000), 2))
    noise = 0.4 if length > 3 else 0.003
    model = auto()
    model.learn_many(centres[y] + noise * rng.standard_normal((len(y), length)), y)
    queries = centres[:600] + noise * rng.standard_normal((600, length))
    assert np.mean(model.predict_many(queries) == np.arange(600)) > 0.95
    for label in range(0, 9000, 2):
        model.remove_class(label)
    answers = model.predict_many(queries)
    assert np.mean(answers[1::2] == np.arange(1, 600, 2)) > 0.9 and (answers % 2 == 1).all()
    assert len(set(model.predict_proba_one(queries[1], top_k=300))) == 300
