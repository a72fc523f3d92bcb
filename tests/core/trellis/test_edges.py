"""Margins, AROW and the choice of paths against a plain NumPy reference."""

import collections
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import Index, RelativeWeights, term_hash, tuning
from streams import accuracy, margins, paths, state, teach, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import decode_margins

MAX_EDGES = 1100


class Arow:
    def __init__(self, paper=False, idf=False):
        self.paper, self.idf = paper, idf
        self.means = collections.defaultdict(lambda: np.zeros(MAX_EDGES))
        self.variances = collections.defaultdict(lambda: np.ones(MAX_EDGES))
        self.seen, self.n, self.relative = collections.Counter(), 0, RelativeWeights()
        self.dense = {"the constant"}

    def scaled(self, x):
        if self.paper:
            return x
        if self.idf:
            rarity = {key: 1 + math.log((self.n + 1) / (self.seen[key] + 1)) for key in x}
            x = {key: math.copysign(math.log1p(abs(v)), v) * rarity[key] for key, v in x.items()}
            x = {key: v / math.hypot(*x.values()) for key, v in x.items()}
        x = x | {"the constant": 0.3}
        return {key: v / math.hypot(*x.values()) for key, v in x.items()}

    def margins(self, x):
        return sum(self.means[key] * v for key, v in self.scaled(x).items()) - (not self.paper)

    def has_weight(self, key, scaled, errors):
        """Return whether the feature has a weight on each edge, once this example has been learned."""
        if self.paper or key in self.dense:
            return True
        seen = self.seen[key] + 1
        even = len(scaled) ** -0.5
        small = [abs(v) for other, v in scaled.items() if abs(v) < even / 4 and other != "the constant"]
        typical = np.mean(small) if 2 * len(small) >= len(scaled) - 1 else even
        return (self.variances[key] < 1) | (errors * abs(scaled[key]) * (seen**0.25 + seen / 256) >= 0.4 * typical)

    def learn(self, x, sides, w, models_margins, n_edges):
        """A margin within rounding of 1 could learn in one and not in the other, so the model settles those."""
        f, scaled, w = self.margins(x), self.scaled(x), w if self.paper else self.relative(w)
        settled = np.where(abs(sides * f - 1) < 1e-4, np.resize(models_margins, MAX_EDGES), f)
        learns = (sides != 0) & (sides * settled < 1)
        self.dense |= {key for key in scaled if 5 * np.sum(self.variances[key] < 1) >= n_edges}
        moving = {key: v * self.has_weight(key, scaled, abs(sides - settled)) for key, v in scaled.items()}
        beta = learns / (sum(self.variances[key] * v * v for key, v in moving.items()) + 1 / w)
        for key, v in moving.items():
            self.means[key] += (1 - sides * f) * beta * sides * self.variances[key] * v
            self.variances[key] -= beta * (self.variances[key] * v) ** 2
        self.seen.update(x.keys())
        self.n += 1


@settings(max_examples=25)
@given(st.sampled_from([2, 3, 16, 20]), st.sampled_from(["paper", "plain", "idf"]), st.integers(0, 999))
def test_learning_equals_numpy_arow(width, recipe, seed):
    reference = Arow(paper=recipe == "paper", idf=recipe == "idf")
    model = WLTLSClassifier(width=width, rerank=0, idf=reference.idf, seed=seed)
    if reference.paper:
        model = WLTLSClassifier.paper(40, width, seed)
    stream = topics(150, 40, seed, noise=20, signed=True)
    for (x, y), w in zip(stream, itertools.cycle([1, 0.5, 1, 3])):
        before = margins(model, x).copy()
        ranking = decode_margins(model._engine, before, 11)[0]
        model.learn_one(x, y, w)
        sides, edges = np.zeros(MAX_EDGES), paths(model)
        for rival in [label for label in ranking if label != y][:10]:
            sides[edges[rival]] = -1
        if reference.paper:
            sides[:] = -1
        sides[edges[y]] = 1
        reference.learn(x, sides, w, before, model.stats()["edges"])
    for x, _ in stream[-20:]:
        np.testing.assert_allclose(margins(model, x), reference.margins(x)[: model.stats()["edges"]], rtol=0, atol=1e-4)


@pytest.mark.parametrize("assignment", ["balanced", "greedy"])
def test_a_new_class_takes_the_best_free_path(assignment):
    model = WLTLSClassifier(width=3, rerank=0, assignment=assignment)
    free = [(a, 3 + 3 * a + b, 12 + 3 * b + c, 21 + c) for a, b, c in itertools.product(range(3), repeat=3)]
    layer_sizes = np.array([3] * 3 + [9] * 18 + [3] * 3)
    for n, (x, _) in enumerate(topics(27, 5, noise=5)):
        users = np.bincount([edge for path in paths(model).values() for edge in path], minlength=24)
        appeal = margins(model, x) - (assignment == "balanced") * users * layer_sizes / (n + 1 + layer_sizes)
        model.learn_one(x, n)
        assert appeal[paths(model)[n]].sum() == pytest.approx(max(appeal[list(path)].sum() for path in free), abs=1e-5)
        free.remove(tuple(paths(model)[n]))


def test_a_feature_gets_weights_when_it_comes_again_and_its_posting_finds_its_class_before():
    model = trained(3000, 300)
    model.learn_one({"rare": 1, "w7_1": 0.1}, "new")
    assert Index(model).term(term_hash("rare")).form == "singleton"
    teach(model, topics(50, 300, seed=1))
    assert model.predict_one({"rare": 1}) == "new"
    before = margins(model, {"rare": 1}) - margins(model, {"unknown": 1})
    x = {"rare": 1, "w9_1": 1, "w9_2": 0.5}
    assert model.predict_proba_one(x)["new"] < tuning.SURE_FOR_EDGES  # A sure answer may not teach the edges.
    model.learn_one(x, "new")
    after = margins(model, {"rare": 1}) - margins(model, {"unknown": 1})
    assert not before.any()
    assert (after[paths(model)["new"]] > 0).all()


@pytest.mark.parametrize("change", [lambda x: {key: v / 50 for key, v in x.items()}, lambda x: x | {"large": 40}])
def test_small_values_get_their_weights_too(change):
    stream = topics(600, 100)
    plain = teach(WLTLSClassifier(seed=0, rerank=0), stream)
    changed = teach(WLTLSClassifier(seed=0, rerank=0), [(change(x), y) for x, y in stream])
    assert changed.stats()["weights"] > 0.7 * plain.stats()["weights"]


def test_growth_forgets_nothing():
    model = trained(3000, 64, width=4, rerank=0)
    test = topics(300, 64, seed=1)
    before, old_margins = accuracy(model, test), margins(model, test[0][0])
    model.learn_one({"new": 1}, "the first class on the new slice", w=1e-9)
    assert model.stats()["edges"] > len(old_margins)
    np.testing.assert_allclose(margins(model, test[0][0])[: len(old_margins)], old_margins, atol=1e-6)
    assert accuracy(model, test) == before > 0.9


def test_key_order_does_not_matter():
    stream = [(dict(x for part, _ in topics(i % 9 + 1, seed=i) for x in part.items()), i % 20) for i in range(300)]
    backwards = [(dict(reversed(x.items())), y) for x, y in stream]
    assert state(teach(WLTLSClassifier(seed=0), stream)) == state(teach(WLTLSClassifier(seed=0), backwards))
