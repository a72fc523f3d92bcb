"""What both estimators promise, for every kind of input."""

import contextlib
import copy
import functools
import itertools
import pickle
import random
import threading
import tracemalloc

import dask.bag
import numpy as np
import pytest
import streams
from streams import accuracy, restored, scores, state, teach, teach_despite_failures

from wltls_stream import WLTLSClassifier, WLTLSTagger, distributed

KINDS = {
    "features": streams.topics,
    "text": lambda *arguments: [(streams.as_text(x), y) for x, y in streams.topics(*arguments)],
    "records": streams.tickets,
    "vectors": streams.blobs,
    "few numbers": streams.measurements,
    "many numbers": functools.partial(streams.measurements, length=40),
    "text and a vector": streams.captioned,
}


class Tagger(WLTLSTagger):
    """Acts as a classifier: it learns a class as two tags, its own and a family's, and predicts only the first."""

    @staticmethod
    def tags(y):
        return {y, ("family", sum(y.encode()) % 3)}

    def learn_one(self, x, y, w=1.0):
        super().learn_one(x, self.tags(y), w)

    def learn_many(self, X, y):
        super().learn_many(X, list(map(self.tags, y)))

    def predict_proba_one(self, x, top_k=None, **options):
        ranking = self.rank_one(x, 3 + (top_k or 99), **options)
        return dict([pair for pair in ranking.items() if isinstance(pair[0], str)][:top_k])

    def predict_one(self, x, precision=None, among=None):
        if precision:
            return next((tag for tag in super().predict_one(x, precision=precision) if isinstance(tag, str)), None)
        return next(iter(self.predict_proba_one(x, 1, among=among)))


class Kind:
    def __init__(self, estimator, name):
        self.estimator, self.has_tags = estimator, estimator is Tagger
        self.name, self.train, self.test = name, self.make(name, 1500, 0), self.make(name, 300, 1)
        self._trained = teach(self.new(), self.train)
        self.accuracy = accuracy(self._trained, self.test)

    @staticmethod
    def make(name, n, seed):
        return KINDS[name](n, 40, seed)

    def new(self, **parameters):
        return self.estimator(seed=0, columns=None if self.name == "features" else "auto", **parameters)

    def trained(self):
        return copy.deepcopy(self._trained)

    def are_probabilities(self, values):
        """A classifier's probabilities must sum to 1, but a tagger's are independent."""
        values = list(values)
        return min(values) >= 0 and max(values) <= 1 and (self.has_tags or sum(values) == pytest.approx(1))


@pytest.fixture(
    scope="module",
    params=list(itertools.product([WLTLSClassifier, Tagger], KINDS)),
    ids=lambda pair: f"{pair[0].__name__}-{pair[1]}",
)
def kind(request):
    return Kind(*request.param)


def test_it_learns_and_is_calibrated(kind):
    right, overconfidence = scores(kind.trained(), kind.test)
    assert right > 0.93 and abs(overconfidence) < 0.05
    assert accuracy(teach(kind.new(rerank=0), kind.train), kind.test) > 0.75


def test_one_example_of_a_class_is_enough(kind):
    firsts = list({y: (x, y) for x, y in kind.train}.values())[:12]
    assert accuracy(teach(kind.new(), firsts), firsts) > 0.9


@pytest.mark.parametrize("rerank", [0, 1, 32, 100])
def test_probabilities_add_up_and_agree_with_the_answer(kind, rerank):
    model = teach(kind.new(rerank=rerank), kind.train[:400])
    for x, _ in kind.test[:10]:
        every = model.predict_proba_one(x)
        assert kind.are_probabilities(every.values()) and next(iter(every)) == model.predict_one(x)
        assert model.predict_proba_one(x, top_k=99) == every
        assert list(every.values()) == sorted(every.values(), reverse=True)


def test_predicting_does_not_change_the_model(kind):
    model = kind.new()
    for n, (x, y) in enumerate(kind.train):
        model.predict_proba_one(x, top_k=[1, 38, None][n % 3], among={"c1", y} if n % 5 == 0 else None)
        model.learn_one(x, y)
    assert state(model) == state(kind.trained())


def test_a_batch_equals_a_loop(kind):
    if kind.name == "features":
        pytest.skip("finished features come as matrices, which have tests of their own")
    model, (X, y) = kind.new(), zip(*kind.train, strict=True)
    model.learn_many(list(X), list(y))
    assert state(model) == state(kind.trained())
    predict_one = WLTLSTagger.predict_one if kind.has_tags else WLTLSClassifier.predict_one
    assert list(model.predict_many(list(X[:50]), threads=2)) == [predict_one(model, x) for x in X[:50]]


@pytest.mark.parametrize("parameters", [{}, {"forgetting": 0.005, "max_size": 0.3}])
def test_a_saved_model_goes_on_with_the_same_bits(kind, parameters, tmp_path):
    stream = kind.train[:500] + sorted(kind.train[500:900], key=lambda pair: pair[1])
    model = kind.new(**parameters)
    for start, end in itertools.pairwise([0, 1, 9, 300, 700, 900]):
        teach(model, stream[start:end]).save(tmp_path / "model")
        model = pickle.loads(pickle.dumps(kind.estimator.load(tmp_path / "model")))
    whole = teach(kind.new(**parameters), stream)
    assert state(model) == state(whole) and model.stats() == whole.stats()


def test_the_budget_holds_and_is_no_underestimate(kind):
    budget = 0.8 * kind.trained().stats()["bytes"]
    model = kind.new(max_size=budget / 2**20)
    for x, y in kind.train:
        model.learn_one(x, y)
        assert model.stats()["bytes"] <= budget
    assert accuracy(model, kind.test) > kind.accuracy - 0.1
    saved = state(model)
    tracemalloc.start()
    try:
        again = restored(saved)
        assert tracemalloc.get_traced_memory()[0] < again.stats()["bytes"] + 30_000
    finally:
        tracemalloc.stop()


def test_forgetting_follows_classes_that_trade_labels(kind):
    def traded(stream):
        return [(x, f"c{(int(y[1:]) + 1) % 40}") for x, y in stream]

    model = teach(kind.new(forgetting=0.003), kind.train + traded(kind.make(kind.name, 1500, 2)))
    assert accuracy(model, traded(kind.test)) > 0.85


def test_a_removed_class_is_gone_and_its_id_is_reused(kind):
    model, own = kind.trained(), [(x, "new") for x, y in kind.train if y == "c3"]
    model.remove_class("c3")
    assert all("c3" not in model.predict_proba_one(x, top_k=99) for x, _ in own)
    assert kind.are_probabilities(copy.deepcopy(model).predict_proba_one(own[0][0]).values())
    assert accuracy(teach(model, own[10:]), own[:10]) >= 0.8
    assert accuracy(model, [pair for pair in kind.test if pair[1] != "c3"]) > kind.accuracy - 0.03


def test_merged_classes_answer_as_one(kind):
    model = kind.trained()
    before = model.predict_proba_one(x := next(x for x, y in kind.test if y == "c1"))
    model.merge_classes("c1", "c2")
    assert model.predict_proba_one(x)["c2"] == pytest.approx(before["c1"] + before["c2"], abs=0.01)
    assert len(model.predict_proba_one(x, top_k=99)) == 39
    merged = [(x, "c2" if y == "c1" else y) for x, y in kind.test]
    assert accuracy(teach(model, merged[:150]), merged[150:]) > kind.accuracy - 0.03


def test_among_keeps_to_the_allowed(kind):
    model = kind.trained()
    for x, y in kind.test[:30]:
        others = model.predict_proba_one(x, among={"c1", "c2", "c3", "unknown"} - {y})
        assert others.keys() == {"c1", "c2", "c3"} - {y} and kind.are_probabilities(others.values())
    assert np.mean([model.predict_one(x, among={y, "c1", "c2"}) == y for x, y in kind.test]) >= kind.accuracy


def test_precision_withholds_uncertain_predictions(kind):
    rng = random.Random(0)
    stream = [(x, f"c{rng.randrange(20)}" if int(y[1:]) < 20 else y) for x, y in kind.make(kind.name, 4000, 3)]
    model = teach(kind.new(), stream[:3500])
    answers = [answer == y for x, y in stream[3500:] if (answer := model.predict_one(x, precision=0.9))]
    assert np.mean(answers) > 0.85 and len(answers) > 200


@pytest.mark.parametrize("mess", ["twice", "sorted", "heavy"])
def test_an_untidy_stream_costs_little(kind, mess):
    stream = {"twice": 2 * kind.train, "sorted": sorted(kind.train, key=lambda pair: pair[1]), "heavy": kind.train}
    model = kind.new()
    for n, (x, y) in enumerate(stream[mess]):
        model.learn_one(x, y, w=100 if mess == "heavy" and n < 30 else 1)
    right, overconfidence = scores(model, kind.test)
    assert right > kind.accuracy - 0.05 and overconfidence < 0.06


def test_a_mistyped_label_captures_little_and_a_correction_is_learned(kind):
    model, (x, _) = kind.trained(), kind.test[0]
    model.learn_one(x, "misspelt")
    assert accuracy(model, [(x, "misspelt") for x, _ in kind.test[1:]]) < 0.015
    x = next(x for x, y in kind.train if y != "c7")
    assert teach(model, [(x, "c7")] * 6).predict_one(x) == "c7"


def test_threads_may_predict_while_one_learns(kind):
    model, sound = teach(kind.new(), kind.train[:1]), []

    def ask():
        sound.extend(kind.are_probabilities(model.predict_proba_one(x).values()) for x, _ in kind.test)

    askers = [threading.Thread(target=ask) for _ in range(3)]
    for asker in askers:
        asker.start()
    teach(model, kind.train[1:])
    for asker in askers:
        asker.join()
    assert sound == [True] * 900 and state(model) == state(kind.trained())


def test_a_failed_allocation_changes_nothing(kind, fail_after):
    model = kind.new()
    teach_despite_failures(model, kind.train[:60], fail_after)
    assert state(model) == state(teach(kind.new(), kind.train[:60]))


def test_a_cluster_predicts_and_learns_or_says_why_not(kind):
    model, bag = kind.trained(), dask.bag.from_sequence(kind.train, npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        assert distributed.predict(model, bag).compute() == [model.predict_one(x) for x, _ in kind.train]
        if kind.has_tags:
            with pytest.raises(TypeError, match="cannot merge copies of a WLTLSTagger"):
                distributed.learn(model, bag)
            return
        if "vector" in kind.name:
            for start in (model, kind.new()):
                with pytest.raises(ValueError, match="cannot merge what is learned from vectors"):
                    distributed.learn(start, bag, shards=2)
            return
        with pytest.warns(UserWarning, match="one by one") if "numbers" in kind.name else contextlib.nullcontext():
            learned = distributed.learn(kind.new(), bag, shards=2)
    assert accuracy(teach(learned, kind.test[:100]), kind.test[100:]) > 0.85
