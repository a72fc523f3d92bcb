"""Vectors whose scale goes wrong, and what a model stops holding."""

import copy

import numpy as np
import pytest
from streams import accuracy, blobs, state, teach

from wltls_stream import WLTLSClassifier

TRAIN, TEST = blobs(1500, 20), blobs(300, 20, seed=1)


def auto(**parameters):
    return WLTLSClassifier(columns="auto", seed=0, **parameters)


@pytest.mark.parametrize("row", [0, 1, 10, 20, 40])
@pytest.mark.parametrize("value", [-9999, 1e30])
def test_one_outlier_does_no_lasting_harm(row, value):
    stream = [*TRAIN[:row], (np.full(40, value), "c0"), *TRAIN[row:]]
    assert accuracy(teach(auto(), stream), TEST) > 0.97


def as_numbers(stream):
    return [({f"m{i}": value for i, value in enumerate(x.tolist())}, y) for x, y in stream]


WRONG_UNITS = {
    "too large": lambda x: 255 * x,
    "ten times": lambda x: 10 * x,
    "too small": lambda x: x / 255,
    "an offset": lambda x: x + 273,
    "every other axis": lambda x: x * np.resize([1, 1000], len(x)),
}


@pytest.mark.parametrize("rows", [range(100), range(1000), range(1000, 1300)], ids=str)
@pytest.mark.parametrize("unit", WRONG_UNITS)
@pytest.mark.parametrize(("form", "length"), [(list, 40), (as_numbers, 8)])
def test_rows_in_the_wrong_unit_do_no_lasting_harm(form, length, unit, rows):
    train, test = (blobs(n, 20, seed, length, noise=0.4) for seed, n in enumerate([4000, 500]))
    spoilt = [(WRONG_UNITS[unit](x) if n in rows else x, y) for n, (x, y) in enumerate(train)]
    clean, got = (accuracy(teach(auto(), form(stream)), form(test)) for stream in (train, spoilt))
    assert got > clean - 0.03


def test_a_sorted_stream_recovers_from_the_wrong_unit():
    train, test = sorted(blobs(4000, 400), key=lambda pair: pair[1]), blobs(500, 400, seed=1)
    spoilt = [(255 * x, y) for x, y in train[:100]] + train[100:]
    assert accuracy(teach(auto(), spoilt), test) > 0.85


@pytest.mark.parametrize("form", [list, as_numbers])
def test_ordinary_axes_keep_the_moments_of_all_their_values(form):
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(5000.0), rng.uniform(size=5000), rng.integers(2, size=5000)]
    saved = state(teach(auto(), form([(x, int(rng.integers(20))) for x in X])))
    assert np.sort(saved.array("axis_variances")) == pytest.approx(np.sort(X.var(axis=0)), rel=0.01)


@pytest.mark.parametrize("outlier", [-1e9, 1e9])
def test_a_late_number_column_starts_with_its_outlier_clipped(outlier):
    stream = as_numbers(blobs(140, 20, length=2))
    values = [outlier, *np.random.default_rng(0).normal(size=39)]
    late = [(x | {"late": value}, y) for (x, y), value in zip(stream[100:], values, strict=True)]
    variances = state(teach(auto(), stream[:100] + late)).array("axis_variances")
    assert len(variances) == 3 and 0.5 < variances[2] < 16


@pytest.mark.parametrize("old", [lambda x: 1000 * x, lambda x: x + 1000])
def test_with_forgetting_a_change_of_unit_passes(old):
    stream = [(old(x), y) for x, y in TRAIN[:1000]] + blobs(3000, 20, seed=2)
    model = teach(auto(forgetting=0.005), stream[:1500])
    resumed = teach(copy.deepcopy(model), stream[1500:])
    assert state(resumed) == state(teach(model, stream[1500:])) and accuracy(model, TEST) > 0.95


def test_a_run_of_one_tight_class_leaves_the_scale():
    rng = np.random.default_rng(0)
    run = [(TRAIN[0][0] + 0.01 * rng.standard_normal(40), "tight") for _ in range(2100)]
    model = teach(auto(forgetting=0.001), TRAIN + run)
    assert state(model).array("axis_variances").min() > 0.01


def test_exemplars_are_forgotten_while_one_class_comes():
    model = teach(auto(forgetting=0.01), TRAIN + [(x, "only") for x, _ in blobs(2000, 1, seed=3)])
    assert state(model).array("profile_sizes")[:20].tolist() == [1] * 20


@pytest.mark.parametrize("before", [0, 16])
def test_no_moment_keeps_a_removed_classs_only_vector(before):
    secret = np.random.default_rng(0).standard_normal(40)
    model = teach(auto(), [*TRAIN[:before], (secret, "secret")])
    assert any(secret.tobytes() in data for data in state(model).arrays.values())
    model.remove_class("secret")
    assert not any(secret.tobytes() in data for data in state(model).arrays.values())
    assert accuracy(teach(copy.deepcopy(model), TRAIN), TEST) > 0.97


def test_a_copy_with_no_reranker_has_no_exemplars():
    model = teach(auto(), TRAIN)
    bare = model.clone({"rerank": 0}, include_attributes=True)
    assert bare.stats()["kept_examples"] == 0 < model.stats()["kept_examples"] and accuracy(bare, TEST) > 0.9
    again = teach(bare.clone({"rerank": 32}, include_attributes=True), blobs(1500, 20, seed=2))
    assert again.stats()["kept_examples"] > 0 and accuracy(again, TEST) > 0.97
