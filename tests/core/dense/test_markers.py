"""A value such as -9999 that stands for "missing" does no harm, and other far values stay signal."""

import numpy as np
import pytest
from streams import accuracy, blobs, restored, state, teach

from wltls_stream import WLTLSClassifier

TRAIN, TEST = blobs(1500, 20), blobs(300, 20, seed=1)


def taught(stream):
    return teach(WLTLSClassifier(columns="auto", seed=0), stream)


def marked(stream, markers, share):
    rng = np.random.default_rng(0)
    return [(np.where(rng.random(len(x)) < share, rng.choice(markers, len(x)), x), y) for x, y in stream]


def as_numbers(stream):
    return [({f"m{i}": value for i, value in enumerate(x.tolist())}, y) for x, y in stream]


def beside_noise(values, labels):
    """Return vectors whose first axis has the values."""
    noise = np.random.default_rng(0).standard_normal((len(values), 3))
    return list(zip(np.c_[values, noise], labels, strict=True))


@pytest.mark.parametrize("form", [list, as_numbers])
@pytest.mark.parametrize("share", [0.01, 0.05])
@pytest.mark.parametrize("markers", [[-9999], [9999], [-999], [1e20], [-9999, -999, 9999, 1e20]], ids=str)
def test_markers_cost_no_accuracy(markers, share, form):
    model = taught(form(marked(TRAIN, markers, share)))
    assert accuracy(model, form(marked(TEST, markers, share))) > 0.97


def test_the_moments_are_those_of_the_other_values():
    stream = marked(TRAIN, [-9999], 0.05)
    saved, X = state(taught(stream)), np.ma.masked_equal([x for x, _ in stream], -9999)
    assert saved.array("axis_means") == pytest.approx(X.mean(axis=0).data, abs=0.02)
    assert saved.array("axis_variances") == pytest.approx(X.var(axis=0).data, rel=0.02)


def test_a_marker_may_be_most_of_an_axis():
    stream = marked(TRAIN, [-9999], 0.7)
    saved, X = state(taught(stream)), np.ma.masked_equal([x for x, _ in stream], -9999)
    assert saved.array("axis_variances") == pytest.approx(X.var(axis=0).data, rel=0.05)


def test_markers_outlast_rare_outliers():
    rng = np.random.default_rng(1)
    wild = [(np.where(rng.random(len(x)) < 0.005, rng.normal(0, 1e4, len(x)), x), y) for x, y in TRAIN]
    assert accuracy(taught(marked(wild, [-9999], 0.05)), marked(TEST, [-9999], 0.05)) > 0.97


@pytest.mark.parametrize("rows", [slice(100, 130), slice(5, 50, 5)], ids=["a wrong unit", "early outliers"])
def test_markers_are_found_again_after_other_far_values(rows):
    stream = list(TRAIN)
    stream[rows] = [(x * 3000, y) for x, y in stream[rows]]
    model = taught(stream[:60] + marked(stream[60:], [-9999], 0.05))
    assert accuracy(model, marked(TEST, [-9999], 0.05)) > 0.97


@pytest.mark.parametrize("levels", [[0, 1], [1, 2, 3]], ids=str)
def test_an_axis_of_few_levels_recovers_from_a_wrong_unit(levels):
    rng = np.random.default_rng(1)
    values = rng.choice(levels, 2000).astype(float)
    values[:100] = rng.uniform(0, 1000, 100)
    saved = state(taught(beside_noise(values, np.arange(2000) % 7)))
    assert saved.array("axis_variances")[0] == pytest.approx(np.var(levels), rel=0.2)


@pytest.mark.parametrize("n_others", [3, 33])
def test_two_real_far_constants_are_told_apart(n_others):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2000)
    X = np.c_[np.choose(y, [500, 900, rng.uniform(1, 10, 2000)]), rng.standard_normal((2000, n_others))]
    stream = list(zip(X, y.tolist(), strict=True))
    assert accuracy(taught(stream[:1500]), stream[1500:]) > 0.98


def test_a_far_constant_gives_way_to_far_values_that_keep_coming():
    rng = np.random.default_rng(1)
    amounts = np.where(rng.random(4000) < 0.4, 500, rng.uniform(1, 20, 4000))
    is_large = (np.arange(4000) > 2000) & (rng.random(4000) < 0.3)
    amounts[is_large] = rng.choice([3000, 9000], is_large.sum()) + rng.normal(0, 100, is_large.sum())
    stream = beside_noise(amounts, np.digitize(amounts, [1000, 6000]).tolist())
    assert accuracy(taught(stream[:3500]), stream[3500:]) > 0.98


def test_a_marker_that_was_never_learned_gets_the_answer_of_a_missing_number():
    model, (x, _) = taught(as_numbers(TRAIN)), as_numbers(TEST)[0]
    assert model.predict_proba_one(x | {"m3": -9999}) == model.predict_proba_one(x | {"m3": None})


def test_a_binary_axis_loses_its_markers_when_its_second_value_comes():
    values = np.resize([-9999, 0, 0, 0, 0, 0, 0, 0, 0, 0], 1000)
    values[505::50] = 1  # Until the first of these, the marker is all that varies.
    saved = state(taught(beside_noise(values, np.arange(1000) % 7)))
    assert saved.array("axis_variances")[0] == pytest.approx(values[values >= 0].var(), rel=0.1)


def test_an_outage_leaves_the_scale():
    stream = [(np.r_[-9999, x[1:]] if 300 <= n < 1400 else x, y) for n, (x, y) in enumerate(TRAIN)]
    expected = np.var([x[0] for x, _ in TRAIN[:300] + TRAIN[1400:]])
    assert state(taught(stream)).array("axis_variances")[0] == pytest.approx(expected, rel=1e-4)


SIGNALS = {
    "a rare one-hot column": lambda rng, is_rare: 1.0 * is_rare,
    "one with an imputed mean": lambda rng, is_rare: np.where(is_rare, 1, 0.002 * (rng.random(2000) < 0.05)),
    "far values that differ": lambda rng, is_rare: rng.normal(size=2000) * np.where(is_rare, 1e4, 1) + 1e6 * is_rare,
    "a zero among timestamps": lambda rng, is_rare: ~is_rare * rng.normal(1.7e9, 1e5, 2000),
    "a binary column in a new unit": lambda rng, is_rare: is_rare * np.where(np.arange(2000) < 200, 1, 255),
}


@pytest.mark.parametrize("signal", SIGNALS)
def test_far_values_that_are_signal_still_decide(signal):
    is_rare = np.arange(2000) % 50 == 49
    stream = beside_noise(SIGNALS[signal](np.random.default_rng(1), is_rare), is_rare.tolist())
    assert accuracy(taught(stream[:1500]), stream[1500:]) == 1


@pytest.mark.parametrize("form", [list, as_numbers])
@pytest.mark.parametrize("share", [0.9, 0.5, 0.05])
@pytest.mark.parametrize("n_others", [3, 33])
def test_a_real_far_constant_still_decides(n_others, share, form):
    rng = np.random.default_rng(0)
    is_flat_fee = rng.random(2000) < share
    X = np.c_[np.where(is_flat_fee, 500, rng.uniform(1, 20, 2000)), rng.standard_normal((2000, n_others))]
    stream = form(list(zip(X, is_flat_fee.tolist(), strict=True)))
    assert accuracy(taught(stream[:1500]), stream[1500:]) > 0.98


def test_markers_outlast_the_removal_of_a_class():
    stream = marked(TRAIN, [-9999], 0.05)
    model = taught(stream[:1000])
    extremes = state(model).array("axis_extremes")
    model.remove_class("c0")
    assert (extremes[::6] == -9999).all() and (state(model).array("axis_extremes") == extremes).all()


@pytest.mark.parametrize("n_before", [10, 200])
def test_a_saved_model_goes_on_with_the_same_bits(n_before):
    stream = marked(TRAIN[:400], [-9999, 1e20], 0.05)
    assert state(teach(restored(state(taught(stream[:n_before]))), stream[n_before:])) == state(taught(stream))
