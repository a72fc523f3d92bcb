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
