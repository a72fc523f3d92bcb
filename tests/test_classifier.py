"""The classifier among River's own tools."""

import copy
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from river import checks, datasets, ensemble, evaluate, feature_extraction, metrics, model_selection, preprocessing
from streams import accuracy, state, teach, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream.metrics import ClassCoverage, TopKAccuracy

TEXTS = [(" ".join(x), y) for x, y in topics(1200)]


def score(model, stream, metric=None, **options):
    return evaluate.progressive_val_score(stream, model, metric or metrics.Accuracy(), **options).get()


@pytest.mark.parametrize(
    "model", [WLTLSClassifier(), WLTLSClassifier(rerank=0, idf=True), WLTLSClassifier.paper(7, 2)], ids=range(3)
)
def test_check_estimator_with_nothing_skipped(model):
    assert not model._unit_test_skips()
    assert "check_learn_many_matches_learn_one" in {check.__name__ for check in checks.yield_checks(model)}
    checks.check_estimator(model)


def test_an_untrained_model_has_no_answer():
    model = WLTLSClassifier()
    assert (model.predict_one({"a": 1}), model.predict_proba_one({"a": 1}), model.classes) == (None, {}, [])


def test_text_pipelines():
    assert score(feature_extraction.TFIDF() | WLTLSClassifier(seed=0), TEXTS) > 0.75
    pipeline = feature_extraction.BagOfWords() | WLTLSClassifier(idf=True, seed=0)
    assert score(pipeline, TEXTS) > 0.75
    assert len(pipeline.predict_proba_one(TEXTS[0][0], top_k=3)) == 3


def test_scaled_numbers_and_delayed_labels():
    model = preprocessing.StandardScaler() | WLTLSClassifier(seed=0)
    assert score(model, datasets.ImageSegments(), delay=20) > 0.75


def test_bagging_and_model_selection():
    assert score(ensemble.BaggingClassifier(WLTLSClassifier(seed=0), n_models=3, seed=0), topics(1000)) > 0.75
    candidates = [WLTLSClassifier(width=width, seed=0) for width in (2, 8, 16)]
    selector = model_selection.SuccessiveHalvingClassifier(candidates, metrics.Accuracy(), budget=1500)
    assert score(selector, topics(1000)) > 0.75


@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, copy.copy, lambda m: pickle.loads(pickle.dumps(m)), lambda m: m.clone(include_attributes=True)],
)
def test_a_copy_is_independent_and_goes_on_to_the_same_bits(duplicate):
    model = trained(width=3)
    other = duplicate(model)
    assert pickle.dumps(other) == pickle.dumps(model)
    assert state(teach(model, topics(300, 90, seed=1))) != state(other)
    assert state(teach(other, topics(300, 90, seed=1))) == state(model)


def test_clone_and_repr_keep_the_papers_recipe():
    model = teach(WLTLSClassifier.paper(105, 5, seed=0), topics(10))
    assert "paper_classes=105" in repr(model)
    assert state(model.clone()) == state(WLTLSClassifier.paper(105, 5, seed=0))


def test_mutate():
    model = trained()
    model.mutate({"top_k": 2, "loss": "hinge", "max_size": 10, "forgetting": 0.001})
    assert len(model.predict_proba_one({})) == 2
    assert (model.clone().loss, model.clone({"top_k": 3}, include_attributes=True).top_k) == ("hinge", 3)
    with pytest.raises(ValueError, match="width"):
        model.mutate({"top_k": 9, "width": 8})
    assert model.top_k == 2


class Cautious(WLTLSClassifier):
    def __init__(self, floor=0.5, top_k=None):
        super().__init__(top_k=top_k, seed=0)
        self.floor = floor

    @property
    def _mutable_attributes(self):
        return super()._mutable_attributes | {"floor"}


def test_a_subclass_mutates_its_own_parameters(tmp_path):
    model = teach(Cautious(), topics(50))
    with pytest.raises(ValueError, match="top_k"):
        model.mutate({"floor": 0.7, "top_k": 0})
    assert model.floor == 0.5
    model.mutate({"floor": 0.9, "top_k": 2})
    model.save(tmp_path / "model")
    assert state(WLTLSClassifier.load(tmp_path / "model")) == state(model)
    for other in model, pickle.loads(pickle.dumps(model)), model.clone(include_attributes=True):
        assert (other.floor, other.top_k, state(other)) == (0.9, 2, state(model))
    assert model.clone({"floor": 0.1}, include_attributes=True).floor == 0.1


@pytest.mark.parametrize("start", [{}, {"rerank": 0}])
@pytest.mark.parametrize(
    "changes", [{"seed": 5}, {"assignment": "random"}, {"idf": True}, {"rerank": 8}, {"rerank": 0}, {"max_size": 0.2}]
)
def test_a_trained_clone_takes_other_parameters(start, changes):
    model = trained(1500, **start)
    other = model.clone(changes, include_attributes=True)
    assert other._get_params() == model._get_params() | changes
    assert other.classes == model.classes and other.stats()["bytes"] <= (other.max_size or 99) * 2**20
    assert accuracy(other, topics(200, seed=1)) > 0.85
    assert accuracy(teach(other, topics(2000, 50, seed=2)), topics(200, 50, seed=1)) > 0.85


def test_only_an_untrained_clone_takes_another_width():
    assert WLTLSClassifier().clone({"width": 8}, include_attributes=True).width == 8
    with pytest.raises(ValueError, match="width"):
        trained(5).clone({"width": 8}, include_attributes=True)


def test_numpys_booleans_are_booleans():
    assert WLTLSClassifier(idf=np.True_).idf is True


def test_the_reported_size_bounds_the_real_one():
    stream = topics(5000, 500, noise=20_000)
    tracemalloc.start()
    try:
        model = WLTLSClassifier(seed=0)
        assert tracemalloc.get_traced_memory()[0] < 12_500
        used = tracemalloc.get_traced_memory()[0] if teach(model, stream) else 0
    finally:
        tracemalloc.stop()
    assert 0.7 < used / model.stats()["bytes"] <= 1
    assert sys.getsizeof(model._engine) <= model._raw_memory_usage < 1.1 * model.stats()["bytes"]


def test_top_k_accuracy():
    metric = TopKAccuracy(k=2)
    metric.update("a", {"c": 0.2, "b": 0.3, "a": 0.5}, w=3)
    metric.update("c", {"c": 0.2, "b": 0.3, "a": 0.5})
    assert metric.get() == 0.75
    metric.revert("c", {"c": 0.2, "b": 0.3, "a": 0.5})
    assert (metric.get(), metric.clone().get(), metric.clone().k) == (1, 0, 2)


def test_class_coverage():
    metric = ClassCoverage()
    for pair in ["aa", "aa", "ba", "cz", "dd"]:
        metric.update(*pair)
    assert metric.get() == 2 / 4
    metric.revert(*"dd")
    metric.revert(*"aa")
    assert metric.get() == 1 / 3


def test_the_metrics_in_progressive_validation():
    together = metrics.Accuracy() + TopKAccuracy(1) + TopKAccuracy(5) + ClassCoverage()
    best, top_1, top_5, coverage = score(WLTLSClassifier(top_k=5, seed=0), topics(800), together)
    assert best == pytest.approx(top_1)
    assert top_1 < top_5 < coverage == 1


def test_a_trained_clone_keeps_what_a_subclass_does_not_list():
    model = teach(Cautious(floor=preprocessing.StandardScaler()), topics(50))
    model.floor.learn_one({"a": 1})
    model.loss = "log"
    for other in model.clone(include_attributes=True), model.clone({"top_k": 2}, include_attributes=True):
        assert (other.loss, other.floor.counts["a"]) == ("log", 1) and other.floor is not model.floor


def test_learning_a_text_does_not_import_numpy():
    program = (
        "import sys, wltls_stream\n"
        "model = wltls_stream.WLTLSClassifier(columns='auto')\n"
        "model.learn_one({'title': 'a text', 'amount': 2.5}, 'a')\n"
        "print(model.predict_one({'title': 'text'}), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["a", "False"]
