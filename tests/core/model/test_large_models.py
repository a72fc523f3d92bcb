"""Work that a large model spreads over many calls: growing its tables, and collecting a removed class's postings."""

import copy
import functools
import itertools
import random

import numpy as np
import pytest
from internals import posting_sums, postings, tuning
from streams import accuracy, restored, state, teach, topics

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import count_features


def wordy(n, seed=0, n_classes=60):
    """Return the topics, with ten more words that never come again."""
    stream = enumerate(topics(n, n_classes, seed))
    return [(x | {f"{seed} {i} {j}": 0.3 for j in range(10)}, y) for i, (x, y) in stream]


@functools.cache
def saved_large():
    return state(teach(WLTLSClassifier(seed=0), wordy(5000)))


@pytest.fixture
def large():
    return restored(saved_large())


def classes_with_postings(model):
    return set(state(model).array("posting_classes").tolist())


def test_every_feature_is_found_while_the_table_grows_and_shrinks():
    model, rng, keys = WLTLSClassifier(seed=0), random.Random(0), itertools.count()
    for i in range(9000):
        model.learn_one(dict.fromkeys(itertools.islice(keys, 10), 1), i % 5)
        known = {rng.randrange(10 * i + 10): 1 for _ in range(40)}
        assert count_features(model._engine, known | {-1: 1}) == (len(known) + 1, len(known))
    everything = dict.fromkeys(range(90_000), 1)
    while model.stats()["features"] > 5000:
        model.max_size = 0.97 * model.stats()["bytes"] / 2**20
        assert count_features(model._engine, everything)[1] == model.stats()["features"]


def test_a_model_saved_while_its_fingerprint_table_doubles_resumes_with_the_same_bits_and_finds_duplicates():
    model, stream = WLTLSClassifier(seed=0), topics(20_000, noise=10**4)
    rows = iter(stream)
    teach(model, itertools.islice(rows, 8000))
    model_state = state(model)
    while not model_state.scalar("unsplit_buckets") or len(model_state.array("prints")) < 2**16:
        model_state = state(teach(model, itertools.islice(rows, 3)))
    resumed, repeats = restored(model_state), model.stats()["repeats"]
    assert state(teach(resumed, stream[:200])) == state(teach(model, stream[:200]))
    assert model.stats()["repeats"] > repeats + 195


def test_a_removed_class_is_gone_at_once_and_its_postings_soon(large):
    class_id = large.classes.index("c3")
    own = [x for x, y in wordy(5000) if y == "c3"]
    large.remove_class("c3")
    assert class_id in classes_with_postings(large)
    assert all(None not in ranked and "c3" not in ranked for ranked in (large.predict_proba_one(x, 40) for x in own))
    later = [(x, y) for x, y in topics(30, 60, seed=1) if y != "c3"]
    assert state(teach(restored(state(large)), later)) == state(teach(large, later))
    assert class_id not in classes_with_postings(large)
    large.learn_one({"new": 1}, "new")
    assert state(large).labels[class_id] == "new"


def test_pruning_finishes_a_removal(large):
    class_id = large.classes.index("c3")
    large.remove_class("c3")
    large.prune(0)
    assert class_id not in classes_with_postings(large)


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_a_new_class_inherits_nothing_from_a_tombstoned_one(large, in_a_batch):
    large.remove_class("c3")
    if in_a_batch:
        large.learn_many(np.eye(3), ["a", "b", "c"])
    else:
        teach(large, [({i: 1}, y) for i, y in enumerate("abc")])
    teach(large, [({"w5_1": 1}, "c5")] * 20)
    saved = state(large)
    assert [list(saved.array("posting_classes")).count(saved.labels.index(y)) for y in "abc"] == [1, 1, 1]


@pytest.mark.parametrize("max_size", [None, 7])
def test_removals_amid_learning_and_eviction_leave_no_posting_behind(large, max_size):
    large.max_size, rng = max_size, random.Random(0)
    for i, (x, y) in enumerate(wordy(150, seed=1)):
        large.learn_one(x, y)
        if rng.random() < 0.3:
            large.remove_class(rng.choice(large.classes))
        if i % 25 == 0:
            assert restored(state(large)).stats() == large.stats()
    teach(large, wordy(40, seed=2))
    assert not state(large).array("class_laps").any()
    # Restoring refuses a posting of a removed class that is no longer tombstoned.
    assert restored(state(large)).stats() == large.stats()


def test_a_class_decay_in_steps_follows_swapped_labels_and_resumes_with_the_same_bits():
    def swapped(stream):
        return [(x, {"c0": "c1", "c1": "c0"}.get(y, y)) for x, y in stream]

    model = teach(WLTLSClassifier(seed=0), wordy(4000, n_classes=10))
    # Moved terms would soon end the mistakes here, so the first one must be enough to make the class's test fire.
    model = restored(state(model).with_arrays(class_alarms=[tuning.CUSUM_THRESHOLD] * 10))
    rows = iter(swapped(topics(1500, 10, seed=1)))
    while not state(model).scalar("sweep_class"):
        teach(model, [next(rows), next(rows)])
    resumed, rest = copy.deepcopy(model), list(rows)
    assert state(teach(resumed, rest)) == state(teach(model, rest))
    assert accuracy(model, swapped(topics(300, 10, seed=2))) > 0.95
    saved = state(model)
    sums = np.bincount(saved.array("posting_classes"), posting_sums(saved))
    np.testing.assert_allclose(saved.array("class_sums"), sums, rtol=0.05)


def test_features_that_come_once_do_not_displace_weights():
    model = teach(WLTLSClassifier(seed=0), topics(6000, 200))
    model.max_size, weights = 1.3 * model.stats()["bytes"] / 2**20, model.stats()["weights"]
    for i in range(5000):
        model.learn_one({f"{i} {j}": 1 for j in range(10)}, f"c{i % 200}")
    # The spare room keeps about a third of the 50,000 features, so this shows only that the budget was at work.
    assert model.stats()["evictions"] > 25_000
    assert model.stats()["weights"] > 0.97 * weights


def test_a_deep_cut_lands_near_the_budget_keeps_what_matters_and_needs_no_memory(large, fail_after):
    starved, budget = copy.deepcopy(large), large.stats()["bytes"] / 10
    large.max_size = budget / 2**20
    assert 0.95 * budget < large.stats()["bytes"] <= budget
    assert accuracy(large, topics(300, 60, seed=1)) > 0.97
    for name in ("weight_means", "weight_variances", "block_weights"):
        assert np.isin(state(large).array(name), saved_large().array(name)).all()
    assert postings(large).items() <= postings(starved).items()
    fail_after(0)
    starved.max_size = budget / 2**20
    fail_after(-1)
    assert starved.stats()["bytes"] <= budget
    assert accuracy(starved, topics(300, 60, seed=1)) > 0.97
    assert restored(state(large)).stats() == large.stats()
