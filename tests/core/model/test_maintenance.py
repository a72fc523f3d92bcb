"""The memory budget, lack of memory, pruning, changing classes, and forgetting."""

import copy
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import Index, Term, postings, term_hash
from streams import accuracy, margins, paths, restored, state, teach, teach_despite_failures, topics, trained

from wltls_stream import WLTLSClassifier

MIB = 2**20


def test_the_budget_holds_on_endless_new_features_and_learning_goes_on():
    stream = topics(20_000, 50, noise=10**9)
    late = [({f"late {key}": value for key, value in x.items()}, "late " + y) for x, y in topics(3000, 20, noise=10**9)]
    tracemalloc.start()
    try:
        model = WLTLSClassifier(seed=0, max_size=1)
        for x, y in stream + late:
            model.learn_one(x, y)
            assert model.stats()["bytes"] <= MIB
        used = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 0.6 * MIB < used < 1.1 * MIB
    assert model.stats()["evictions"] > 50_000
    assert model.stats()["classes"] == 70
    assert accuracy(model, topics(300, 50, seed=1)) > 0.95
    assert accuracy(model, late[:300]) > 0.95


def test_a_dropped_feature_leaves_nothing_behind():
    model = trained(2000, max_size=0.1)
    snapshot = copy.deepcopy(model)
    snapshot.max_size = None
    teach(model, topics(500, noise=10**9))
    assert model.stats()["evictions"] > snapshot.stats()["evictions"] > 0
    model.max_size = None
    before = model.stats()
    model.learn_one({"never seen": 1}, "c1")
    assert model.stats()["features"] == before["features"] + 1
    term = Index(model).term(term_hash("never seen"))
    assert term == Term(
        "singleton",
        count=1,
        labels=1,
        sum=term.sum,
        sums={"c1": term.sum},
        class_weights={"c1": term.class_weights["c1"]},
    )
    assert term.sum == pytest.approx(0.96, abs=0.01)


def test_lowering_the_budget_acts_at_once_and_classes_are_never_dropped():
    model = trained(3000, 200)
    model.max_size = 0.2
    assert model.stats()["bytes"] <= 0.2 * MIB
    with pytest.raises(ValueError, match=r"max_size.*never dropped"):
        model.max_size = 0.05
    with pytest.raises(ValueError, match=r"max_size.*never dropped"):
        for label in itertools.count():
            before = state(model)
            model.learn_one({label: 1}, label)
    assert state(model) == before
    assert model.stats()["classes"] == 200 + label
    assert model.stats()["bytes"] <= 0.2 * MIB


@pytest.mark.parametrize("parameters", [{"width": 2}, {"width": 4, "rerank": 0, "assignment": "random"}, {"idf": True}])
def test_every_failed_allocation_leaves_the_model_as_it_was(fail_after, parameters):
    model, undisturbed = (WLTLSClassifier(seed=0, **parameters) for _ in range(2))
    stream = topics(250, 90, signed=True) + topics(30, 2, seed=1)
    failures = teach_despite_failures(model, stream, fail_after)
    assert sum(failures) > len(stream)
    assert state(model) == state(teach(undisturbed, stream))
    assert model.stats() == undisturbed.stats()


def test_loading_and_shrinking_without_memory(fail_after):
    model = trained(1500, 200)
    saved = state(model)
    for successes in [0, 1, 5, 50, 500]:
        fail_after(successes)
        with pytest.raises(MemoryError):
            restored(saved)
    model.prune(0.1)
    model.remove_class("c1")
    model.max_size = 0.2
    fail_after(-1)
    assert restored(state(teach(model, topics(200)))).stats() == model.stats()


@settings(max_examples=20)
@given(st.sampled_from([0, 0.01, 0.2, 0.7, 100]), st.sampled_from([3, 16]))
def test_pruning_drops_exactly_the_small_weights(threshold, width):
    model = trained(width=width, rerank=0)
    before = state(model)
    report = model.prune(threshold)
    own = before.array("row_sizes")[0]  # The constant feature's row stays.
    means = before.array("weight_means")
    remaining = np.concatenate([means[:own], means[own:][abs(means[own:]) > np.float32(threshold)]])
    assert sorted(state(model).array("weight_means")) == sorted(remaining)
    assert (report["weights_before"], report["weights_after"]) == (len(means), len(remaining))
    assert restored(state(model)).stats() == model.stats()


def test_pruning_by_validation_frees_memory_and_learning_goes_on():
    tracemalloc.start()
    try:
        model = trained(6000, 300, rerank=0)
        validation = topics(500, 300, seed=1)
        before = tracemalloc.get_traced_memory()[0]
        report = model.prune(validation=iter(validation))
        freed = before - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert report["accuracy_before"] - 0.0101 <= report["accuracy_after"] == accuracy(model, validation)
    assert report["weights_after"] < report["weights_before"] / 3
    assert freed > 0.8 * (report["bytes_before"] - report["bytes_after"]) > 0
    assert accuracy(teach(model, topics(6000, 400, seed=2)), topics(300, 400, seed=3)) > 0.85


@pytest.mark.parametrize("arguments", [{}, {"threshold": -1}, {"validation": []}, {"threshold": 1, "validation": []}])
def test_bad_pruning_is_refused(arguments):
    with pytest.raises(ValueError, match=r"threshold|validation"):
        trained(20).prune(**arguments)


def test_removing_classes_frees_their_postings_and_no_others():
    model = trained(4000, 600)
    expected = postings(model)
    removed = set(model.classes[::2] + model.classes[1::4])
    for label in removed:
        model.remove_class(label)
    assert postings(model) == {key: value for key, value in expected.items() if key[1] not in removed}
    assert removed.isdisjoint(model.predict_proba_one({"w0_0": 1}))
    assert restored(state(model)).stats() == model.stats()
    with pytest.raises(KeyError, match="no class"):
        model.remove_class(label)
    for label in model.classes:
        model.remove_class(label)
    assert model.predict_one({"w0_0": 1}) is None
    assert accuracy(teach(model, topics(600)), topics(100, seed=1)) > 0.9


def test_a_class_on_a_reused_path_learns_about_as_fast_as_on_a_fresh_one():
    def learning_curve(model):
        right = 0
        for x, y in topics(1500, 256, seed=1):
            right += model.predict_one(x) == y and int(y[1:]) >= 216
            model.learn_one(x, y)
        return right

    fresh = teach(WLTLSClassifier(width=7, rerank=0, seed=0), topics(5000, 216))
    others = [({f"other {key}": v for key, v in x.items()}, "other " + y) for x, y in topics(3000, 127)]
    reused = teach(WLTLSClassifier(width=7, rerank=0, seed=0), sum(zip(topics(3000, 216), others, strict=True), ()))
    assert len(reused.classes) == 7**3
    for label in {y for _, y in others}:
        reused.remove_class(label)
    teach(reused, topics(5000, 216)[3000:])
    assert learning_curve(reused) > 0.85 * learning_curve(fresh) > 50


def test_adding_and_removing_for_ever_does_not_grow_the_model():
    model = trained(200, 20, width=3)
    sizes = []
    for label in range(2000):
        model.learn_one({"w1_1": 1}, label)
        model.remove_class(label)
        sizes.append(model.stats()["bytes"])
    assert model.stats()["edges"] == 24
    assert sizes[-1] == sizes[500]


def test_renaming_keeps_what_was_learned():
    model, x = trained(), {"w3_1": 1}
    probability, path, edges = model.predict_proba_one(x)["c3"], paths(model)["c3"], margins(model, x)
    model.rename_class("c3", ("new", 3))
    assert (model.predict_proba_one(x)[("new", 3)], paths(model)[("new", 3)]) == (probability, path)
    assert np.array_equal(margins(model, x), edges)
    before = state(model)
    for old, new, error in [("c3", "c99", KeyError), ("c4", "c5", ValueError), ("c4", None, ValueError)]:
        with pytest.raises(error):
            model.rename_class(old, new)
    assert state(model) == before


@pytest.mark.parametrize("rerank", [0, 32])
def test_forgetting_follows_swapped_labels(rerank):
    def swapped(stream):
        return [(x, {"c0": "c1", "c1": "c2", "c2": "c0"}.get(y, y)) for x, y in stream]

    test = [(x, y) for x, y in swapped(topics(2000, seed=2)) if y in ("c0", "c1", "c2")]
    old = [({**x, "shared": 3}, y) for x, y in topics(60_000)]
    results, new = [], swapped(topics(600 if rerank else 2000, seed=1))
    compared_at = 300 if rerank else 2000  # With the reranker, a model without forgetting soon catches up.
    for forgetting in (0, 0.002):
        model = teach(WLTLSClassifier(seed=0, rerank=rerank, forgetting=forgetting), old)
        results.append(accuracy(teach(model, new[:compared_at]), test))
    assert results[0] + (0.1 if rerank else 0.2) < results[1]
    assert accuracy(teach(model, new[compared_at:]), test) > 0.9


def test_stats():
    stream = topics(600)
    stats = teach(WLTLSClassifier(seed=0), stream).stats()
    features = len({key for x, _ in stream for key in x})
    assert stats.items() >= {"examples": 600, "classes": 30, "features": features, "evictions": 0}.items()
    assert stats["shortlist_recall"] == pytest.approx(570 / 600)  # All are listed, but for each one's first example.


def test_one_heavy_example_does_not_age_the_model():
    model = trained(2000, forgetting=0.001)
    model.learn_one({"w1_1": 1}, "c1", w=1e4)
    assert accuracy(model, topics(300, seed=1)) > 0.9


def test_light_examples_are_not_outweighed_by_replay():
    models = [WLTLSClassifier(seed=0, rerank=rerank) for rerank in (0, 1)]
    for model, (x, y) in itertools.product(models, topics(4000)):
        model.learn_one(x, y, w=0.01)
    without, with_one = (accuracy(model, topics(300, seed=1)) for model in models)
    assert with_one > without - 0.1 > 0.2
