"""The sigmoid head and a tagger's edges against a NumPy reference of the formulas in docs/how-it-works.md."""

import collections
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import margins, paths, state, tagged

from wltls_stream import WLTLSTagger
from wltls_stream._core.bindings.engine.engine import decode_margins

INITIAL_WEIGHTS = [0.7, 0.1, 1.5, -1.2, 2, 1, 0, 0.7, 0, 0, 0.6, 0.1, 1, -1.6, 3, 0.4]


class Term:
    def __init__(self, total):
        self.sums, self.class_weights = collections.Counter(), collections.Counter()
        self.total, self.examples, self.weight, self.weight_squares, self.class_weight_squares = total, 0, 0, 0, 0


class Reference:
    """Takes the margins and the shortlist from the model, and does the rest itself."""

    def __init__(self, model):
        self.model, self.terms, self.now = model, {}, 0
        self.seen, self.examples, self.biases, self.bias_squares = (collections.Counter() for _ in range(4))
        self.weights, self.curvature = np.array(INITIAL_WEIGHTS, float), np.zeros((16, 16))

    def scaled(self, x):
        return {key: value / math.hypot(0.3, *x.values()) for key, value in x.items()}

    def pair_features(self, x, tag, margin):
        own, scaled, n = np.array([term.sums[tag] for term in self.terms.values()]), self.scaled(x), self.examples[tag]
        terms = [self.terms.get(key, Term(0)) for key in x]
        v, total = np.array(list(scaled.values())), np.array([term.sums[tag] for term in terms])
        share = total / [term.total + 1 for term in terms]
        repetition = np.array([max(0, 1 - len(+term.sums) / (term.examples + 1)) for term in terms])
        cosine = v @ total / np.linalg.norm(v) / np.linalg.norm(own)
        return [
            *[margin, math.log(n / self.now), 1 / n, own @ own / n**2, cosine**0.5, cosine],
            *[v @ np.sqrt(total / own.sum()), math.log(0.005 + v @ share), v @ np.sqrt(share)],
            *[v @ (repetition * np.sqrt(share)), v @ (repetition * (total > 0)) / v.sum()],
            *[v @ ([term.weight for term in terms] * (total > 0).astype(float))],
            *[v @ [term.class_weights[tag] for term in terms], 1, cosine, self.biases[tag]],
        ]

    def score(self, x):
        self.listed, f, edges = list(self.model.rank_one(x)), margins(self.model, x), paths(self.model)
        if not self.listed:
            return {}
        self.features = np.array([self.pair_features(x, tag, f[edges[tag]].mean()) for tag in self.listed])
        self.features[:, 0] -= self.features[:, 0].max()
        self.features[:, 14] /= self.features[:, 14].max() + 0.01
        self.p = 1 / (1 + np.exp(-self.features @ self.weights))
        return dict(zip(self.listed, self.p, strict=True))

    def learn(self, x, tags):
        self.now += 1
        held = {key: {*+self.terms[key].sums} if key in self.terms else set() for key in x}
        for key, v in self.scaled(x).items():
            if tags and key not in self.terms:
                self.terms[key] = Term(self.seen[key] * v)
            if term := self.terms.get(key):
                term.total, term.examples = term.total + v, term.examples + len(tags)
                term.sums.update(dict.fromkeys(tags, v))
        self.seen.update(x.keys())
        self.examples.update(tags)
        if self.listed:
            self.step(x, [tag in tags for tag in self.listed] - self.p, held)

    def step(self, x, errors, held):
        step, slopes = min(self.now / 100, 1) ** 2, np.maximum(self.p * (1 - self.p), abs(errors) / 8)
        self.curvature *= 1 - step / (20 + self.now / 4)
        self.curvature += step * (self.features.T * slopes) @ self.features
        damped = self.curvature + np.diag(3 + 1e-5 * self.curvature.diagonal())
        move = np.linalg.solve(damped, step * errors @ self.features)
        self.weights += move * min(1, 2 / abs(move).sum())
        for tag, error in zip(self.listed, errors, strict=True):
            self.bias_squares[tag] += error**2
            self.biases[tag] += 0.3 * error / math.sqrt(self.bias_squares[tag] + 3)
        for key, v in self.scaled(x).items():
            if term := self.terms.get(key):
                gradient = v * errors @ [tag in held[key] for tag in self.listed]
                term.weight_squares += gradient**2
                term.weight += gradient / math.sqrt(term.weight_squares + 0.03)
                term.class_weight_squares += v * v * errors @ errors
                for tag, error in zip(self.listed, errors, strict=True):
                    if error > 0.03 or (error < -0.03 and tag in held[key]):
                        term.class_weights[tag] += v * error / math.sqrt(term.class_weight_squares + 0.3)


@settings(max_examples=5)
@given(st.sampled_from([1, 32]), st.sampled_from([12, 150]), st.integers(0, 999))
def test_probabilities_equal_the_reference(rerank, n_tags, seed):
    model = WLTLSTagger(rerank=rerank, seed=seed)
    model.__setstate__(state(model).with_arrays(burstiness=0).pickled(None) | {"attributes": {}})
    reference = Reference(model)
    for row, (x, tags) in enumerate(tagged(130, n_tags, seed, most=4)):
        x = x | {f"own {chr(0x4E00 + row)}": 4}  # This feature keeps it from being a near duplicate.
        assert model.rank_one(x) == pytest.approx(reference.score(x), abs=2e-3)
        model.learn_one(x, tags)
        reference.learn(x, tags)
        if state(model).scalar("burst_examples"):
            break
    assert row > 30


@settings(max_examples=10)
@given(st.sampled_from([3, 16]), st.integers(0, 999))
def test_all_right_paths_learn_yes_and_the_cheapest_others_no(width, seed):
    model, stream = WLTLSTagger(width=width, rerank=0, seed=seed), tagged(80, 25, seed, most=5)
    model.learn_one({"first": 1}, [f"t{tag}" for tag in range(25)])
    for x, tags in stream:
        before, edges = margins(model, x).copy(), paths(model)
        ranking = decode_margins(model._engine, before.copy(), len(model.rank_one(x)))[0]
        right = {edge for tag in tags for edge in edges[tag]}
        rivals = [tag for tag in ranking if tag not in tags][: 10 + len(tags)]
        wrong = {edge for tag in rivals for edge in edges[tag]} - right
        model.learn_one(x, tags)
        change = margins(model, x) - before
        assert {*np.flatnonzero(change > 1e-5)} <= {edge for edge in right if before[edge] < 1}
        assert {*np.flatnonzero(change < -1e-5)} <= {edge for edge in wrong if before[edge] > -1}
        assert all(change[edge] > 0 for edge in right if before[edge] < 0.9)
        assert all(change[edge] < 0 for edge in wrong if before[edge] > -0.9)
