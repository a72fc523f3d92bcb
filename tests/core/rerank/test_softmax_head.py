"""The softmax head against a Python reference of the formulas in docs/how-it-works.md, and what it promises users."""

import collections
import dataclasses
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import datasets, evaluate, linear_model, metrics, preprocessing
from streams import accuracy, margins, paths, state, teach, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import decode_margins
from wltls_stream._estimator import explanation

INITIAL_WEIGHTS = np.array([1, 0.1, 8, -6, 0, 10, 10, 0.8, -2, 1.6, 7, 0.3, 0.1])


@dataclasses.dataclass
class Term:
    sums: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    class_weights: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    examples: float = 0
    weight: float = 0
    weight_squares: float = 0
    class_weight_squares: float = 0


class Reference:
    """Takes the margins, paths and ranking from the model, which other tests check, and does the rest itself."""

    def __init__(self, model):
        self.model, self.terms, self.examples = model, collections.defaultdict(Term), collections.Counter()
        self.weights, self.covariance = INITIAL_WEIGHTS.copy(), np.eye(13)
        self.recall_weights, self.recall_covariance, self.mean_weight, self.usual_log_count = (
            np.eye(5)[0],
            np.eye(5),
            1,
            0,
        )
        self.now, self.last_seen, self.latest, self.run, self.early_share, self.n_examples_in_runs = (
            0,
            {},
            None,
            0,
            1,
            0,
        )

    def scaled(self, x):
        return [(self.terms[key, v < 0], abs(v) / math.hypot(0.3, *x.values())) for key, v in x.items()]

    def shortlist(self, x):
        length, classes = self.model.rerank, self.model.classes
        ranking = decode_margins(self.model._engine, margins(self.model, x).copy(), length)[0]
        if len(classes) <= length:
            return ranking
        votes = collections.Counter()
        for term, v in self.scaled(x):
            for y, total in term.sums.items() if len(term.sums) <= 32 else ():
                votes[y] += v * total / (term.sums.total() + 1)
        voted = sorted(votes, key=lambda y: (-votes[y], classes.index(y)))
        return list(dict.fromkeys([*ranking[: length - length // 4], self.latest, *voted, *ranking]))[:length]

    def pair_features(self, x, y, margin):
        own = np.array([term.sums[y] for term in self.terms.values()])
        scaled, counted = self.scaled(x), max(self.examples[y], 1)
        rows = [
            (
                v,
                t.sums[y],
                1 / (t.sums.total() + 1),
                max(0, 1 - len(t.sums) / (t.examples + 1)),
                t.weight,
                t.class_weights[y],
            )
            for t, v in scaled
        ]
        v, total, share, repetition, weight, class_weight = np.array(rows).T
        cosine = v @ total / np.linalg.norm(v) / np.linalg.norm(own)
        return [
            *[margin, math.log(counted), 1 / counted, own @ own / self.examples[y] ** 2, cosine**0.5, cosine],
            *[v @ np.sqrt(total / own.sum()), math.log(0.005 + v @ (share * total)), v @ np.sqrt(share * total)],
            *[v @ (repetition * np.sqrt(share * total)), v @ (repetition * (total > 0)) / v.sum()],
            *[v @ (weight * (total > 0)), v @ class_weight],
        ]

    def score(self, x):
        self.listed, f, edges = self.shortlist(x), margins(self.model, x), paths(self.model)
        if not self.listed:
            return {}
        self.features = np.array([self.pair_features(x, y, f[edges[y]].mean()) for y in self.listed])
        rare_class_prior = (1.3 + 0.3 * max(0, -self.weights[1])) * np.minimum(
            0, self.features[:, 1] - self.usual_log_count
        )
        rare_class_prior *= [2000 / (2000 + self.now - self.last_seen[y]) for y in self.listed]
        exp_scores = np.exp(self.features @ self.weights + rare_class_prior)
        self.p = dict(zip(self.listed, exp_scores / exp_scores.sum(), strict=True))
        best = self.features[exp_scores.argmax()]
        self.recall_features = np.array([1, math.log(max(self.p.values())), 2 * best[4], best[0], (best[7] + 3) / 2])
        self.p_in_shortlist = 1 / (1 + math.exp(-self.recall_features @ self.recall_weights))
        return {y: self.p_in_shortlist * self.p.get(y, 0) + (1 - self.p_in_shortlist) / len(edges) for y in edges}

    def advance_runs(self, y, w):
        run = self.run * (y == self.latest)
        gap = self.now + 1 - self.last_seen[y] if y in self.last_seen else None
        overall = self.examples.total() / w - run + 3 * (run > 0)
        self.now += 1
        self.latest, self.run, self.last_seen[y] = y, run + 1, self.now
        if gap is not None:
            is_early = gap <= 64 and 2 * gap * (self.examples[y] / w - run + 1) < overall
            self.early_share += 0.1 * (is_early - self.early_share)
        return self.early_share > 0.7 and (gap is not None or self.n_examples_in_runs >= 16)

    def learn(self, x, y, w):
        step = min(w / max(self.mean_weight, 1), 3)
        self.mean_weight += (w - self.mean_weight) / min(self.now + 1, 30)
        self.n_examples_in_runs += (is_in_run := self.advance_runs(y, w))
        if not is_in_run:
            self.usual_log_count = max(
                0,
                self.usual_log_count
                + np.clip(30 / self.now, 0.005, 0.05)
                * (0.1 - (math.log(max(self.examples[y], 1)) < self.usual_log_count)),
            )
        if self.listed and not is_in_run:
            curvature = step * max(self.p_in_shortlist * (1 - self.p_in_shortlist), 0.01)
            self.recall_covariance = np.linalg.inv(
                np.linalg.inv(self.recall_covariance) + curvature * np.outer(self.recall_features, self.recall_features)
            )
            self.recall_weights += (
                step * ((y in self.listed) - self.p_in_shortlist) * self.recall_covariance @ self.recall_features
            )
            self.recall_covariance += np.diag(1e-4 * curvature * (self.recall_covariance.diagonal() < 1))
        if y in self.listed and not is_in_run:
            gradient = self.features[self.listed.index(y)] - list(self.p.values()) @ self.features
            direction = self.covariance @ gradient
            share, stats = len(self.examples.keys() | {y}) / 32, self.model.stats()
            tried = (1 - (stats["recent_accuracy"] or 0)) * stats["examples"] / 200 * (share < 1)
            inverse_lr = 1 / (step * np.clip(max(share**3, tried**2), 0.002, 1))
            self.weights += 5 * direction / (inverse_lr + gradient @ direction)
            self.covariance -= np.outer(direction, direction) / (inverse_lr + gradient @ direction)
        for term, v in self.scaled(x):
            if y in self.listed:
                self.update_term(term, v, y, step, is_in_run)
            term.sums[y] += w * v
            term.examples += w
        self.examples[y] += w

    def update_term(self, term, v, y, w, is_in_run):
        if not is_in_run:
            gradient = v * ((y in term.sums) - sum(p for label, p in self.p.items() if label in term.sums))
            term.weight_squares += w * gradient**2
            term.weight += w * gradient / math.sqrt(term.weight_squares + 0.03)
        rivals = sorted(set(self.listed) - {y}, key=self.p.get)[-3:]
        errors = {label: (label == y) - self.p[label] for label in [y, *rivals]}
        term.class_weight_squares += w * v * v * sum(error**2 for error in errors.values())
        for label, error in errors.items():
            if label == y or label in term.sums:
                term.class_weights[label] += w * v * error / math.sqrt(term.class_weight_squares + 0.3)


@settings(max_examples=8)
@given(st.sampled_from([1, 6, 32, 100]), st.sampled_from([5, 50, 150]), st.integers(0, 999))
def test_probabilities_equal_the_reference(rerank, n_classes, seed):
    model = WLTLSClassifier(rerank=rerank, seed=seed)
    reference = Reference(model)
    stream = topics(170, n_classes, seed, noise=30, signed=True) + topics(30, 2, seed)
    for n, ((x, y), w) in enumerate(zip(stream, itertools.cycle([1, 1, 0.5, 2]))):
        if (
            reference.n_examples_in_runs == 16
        ):  # Examples are held out from here on, which the tests of the stream cover.
            break
        x = x | {f"so that none is a repeat {n:x}".replace("1", "l"): math.hypot(*x.values())}
        assert model.predict_proba_one(x) == pytest.approx(reference.score(x), abs=2e-3)
        reference.learn(x, y, w)
        model.learn_one(x, y, w)
    np.testing.assert_allclose(state(model).array("reranker_weights")[:13], reference.weights, atol=0.02)
    assert reference.n_examples_in_runs > 0


@pytest.mark.parametrize("parameters", [{}, {"rerank": 0}, {"rerank": 5}, {"rerank": 0, "loss": "hamming"}])
def test_probabilities_are_ordered_and_do_not_depend_on_top_k(parameters):
    model = trained(2000, 150, **parameters)
    for x, _ in [*topics(30, 150, seed=1), ({}, None)]:
        everything = model.predict_proba_one(x)
        assert sorted(everything) == sorted(model.classes)
        assert math.isclose(sum(everything.values()), 1, abs_tol=1e-12)
        assert list(everything.values()) == sorted(everything.values(), reverse=True)
        assert model.predict_one(x) == max(everything, key=everything.get)
        ranked, listed = list(model.predict_proba_one(x, top_k=10**30).items()), model.rerank or 11
        assert dict(ranked) == everything and ranked[:listed] == list(everything.items())[:listed]
        for k in [1, 5, 33, 149]:
            assert list(model.predict_proba_one(x, top_k=k).items()) == ranked[:k]


@pytest.mark.parametrize("rerank", [0, 32])
def test_confidence_is_calibrated_on_noisy_labels(rerank):
    rng = np.random.default_rng(0)
    stream = [(x, y if rng.random() < 0.7 else f"c{rng.integers(100)}") for x, y in topics(14_000, 100)]
    model = teach(WLTLSClassifier(rerank=rerank, seed=0), stream[:12_000])
    confidence = np.mean([max(model.predict_proba_one(x, top_k=1).values()) for x, _ in stream[12_000:]])
    assert confidence == pytest.approx(accuracy(model, stream[12_000:]), abs=0.08)


@pytest.fixture(scope="module")
def many_classes():
    return teach(WLTLSClassifier(seed=0), topics(20_000, 2000))


def test_no_known_feature_gets_a_low_confidence(many_classes):
    for x in [{}, {"never seen": 1, "nor this": 2}]:
        assert max(many_classes.predict_proba_one(x, top_k=1).values()) < 0.2


def test_a_class_is_usable_from_its_first_example(many_classes):
    examples = [({f"own {n} {word}": 1 for word in range(1 + n % 5)}, f"new {n}") for n in range(50)]
    assert accuracy(teach(many_classes, examples), examples) == 1


def test_a_correction_raises_the_right_class(many_classes):
    for (x, _), y in zip(topics(200, 2000, seed=1), many_classes.classes, strict=False):
        before = many_classes.predict_proba_one(x)[y]
        many_classes.learn_one(x, y)
        assert many_classes.predict_proba_one(x)[y] > min(before, 0.8)


@pytest.mark.parametrize("at_a_time", [1, 5])
def test_a_few_labels_at_a_time_do_not_wipe_out_the_others(at_a_time):
    stream = sorted(topics(8000, 200), key=lambda pair: int(pair[1][1:]) // at_a_time)
    test = [({**x, "a word that means nothing 0": 4}, y) for x, y in topics(500, 200, seed=1)]
    assert accuracy(teach(WLTLSClassifier(seed=0), stream), test) > 0.9


@pytest.mark.parametrize("dataset", [datasets.ImageSegments, datasets.Phishing])
def test_few_classes_and_numbers_keep_up_with_softmax_regression(dataset):
    ours, peer = (
        evaluate.progressive_val_score(dataset(), preprocessing.StandardScaler() | model, metrics.Accuracy()).get()
        for model in (WLTLSClassifier(seed=0), linear_model.SoftmaxRegression())
    )
    assert ours >= peer - 0.01


def test_debug_one_names_the_features_for_and_against():
    model = trained()
    model.rename_class("c3", "\x1b[2J")
    lines = model.debug_one({"w3_1": 1, "w3_2": 1, "w4_1": 1}).splitlines()
    assert lines[1].endswith(repr("\x1b[2J"))
    assert lines[2].split()[0] == "for" and "'w3_1' +" in lines[2] and "w4_1" not in lines[2]
    assert lines[3].split()[:2] == ["against", "'w4_1'"]
    assert "'c4'" in lines[4]


def test_debug_one_tries_few_features_of_a_wide_example(monkeypatch):
    model, calls, scores = trained(), [], explanation.shortlist_scores
    monkeypatch.setattr(explanation, "shortlist_scores", lambda *arguments: calls.append(1) or scores(*arguments))
    assert "'w3_1' +" in model.debug_one(dict.fromkeys(range(100_000), 0.001) | {"w3_1": 1})
    assert len(calls) < 12
