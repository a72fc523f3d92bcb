"""The sigmoid head and a tagger's edges against a NumPy reference of the formulas in docs/how-it-works.md."""

import collections
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import tuning
from streams import f1, margins, paths, state, tagged, teach
from term_reference import Example

from wltls_stream import WLTLSTagger
from wltls_stream._core.bindings.engine.engine import decode_margins


class Reference:
    """Takes the terms, the margins and the shortlist from the model, and keeps the ranker and the biases itself."""

    def __init__(self, model):
        self.model, self.now = model, 0
        self.biases, self.bias_squares = collections.Counter(), collections.Counter()
        self.weights, self.curvature = (
            np.append(tuning.SIGMOID_TERM_WEIGHTS, 0),
            np.zeros((17, 17)),
        )

    def score(self, x):
        self.listed, f, edges = list(self.model.rank_one(x)), margins(self.model, x), paths(self.model)
        self.example, self.p = Example(self.model, x), np.zeros(0)
        if not self.listed:
            return {}
        features = self.example.pair_features(self.listed, [f[edges[tag]].mean() for tag in self.listed])
        features[:, 0] -= features[:, 0].max()
        features[:, 1] -= math.log(self.now)
        relative_cosines, biases = features[:, 5] / (features[:, 5].max() + 0.01), [self.biases[y] for y in self.listed]
        counts = np.array([self.example.index.totals(tag)[0] for tag in self.listed])
        best = np.minimum(self.example.associations(self.listed).max(axis=1) ** 1.5 / np.sqrt(counts + 1), 1)
        features = np.column_stack([features[:, :13], np.ones(len(biases)), relative_cosines, biases, best])
        self.features = features
        self.p = 1 / (1 + np.exp(-features @ self.weights))
        return dict(zip(self.listed, self.p, strict=True))

    def learn(self, tags):
        """Learn the example that was just scored, and check the terms of the model, which has learned it too."""
        self.now += 1
        errors = [tag in tags for tag in self.listed] - self.p
        by_tag = dict(zip(self.listed, errors, strict=True))
        moved = {tag: error for tag, error in by_tag.items() if abs(error) > tuning.MIN_POSTING_ERROR}
        self.example.check_learning(self.model, tags, 1, by_tag, moved, errors @ errors, 1, 1)
        if self.listed:
            self.step(errors)

    def step(self, errors):
        step = min(self.now / tuning.SIGMOID_WARM_UP, 1) ** 2
        slopes = np.maximum(self.p * (1 - self.p), tuning.MIN_SLOPE_PER_ERROR * abs(errors))
        self.curvature *= 1 - step / (tuning.MIN_CURVATURE_MEMORY + tuning.CURVATURE_MEMORY_SHARE * self.now)
        self.curvature += step * (self.features.T * slopes) @ self.features
        damped = self.curvature + np.diag(tuning.NEWTON_DAMPING + 1e-5 * self.curvature.diagonal())
        move = np.linalg.solve(damped, step * errors @ self.features)
        self.weights += move * min(1, tuning.MAX_NEWTON_STEP / abs(move).sum())
        for tag, error in zip(self.listed, errors, strict=True):
            self.bias_squares[tag] += error**2
            self.biases[tag] += tuning.TAG_BIAS_LR * error / math.sqrt(self.bias_squares[tag] + tuning.TAG_BIAS_DAMPING)


@settings(max_examples=5)
@given(st.sampled_from([1, 32]), st.sampled_from([12, 150]), st.integers(0, 999))
def test_probabilities_and_updates_equal_the_reference(rerank, n_tags, seed):
    model = WLTLSTagger(rerank=rerank, seed=seed)
    model.__setstate__(state(model).with_arrays(burstiness=0).pickled(None) | {"attributes": {}})
    reference = Reference(model)
    for row, (x, tags) in enumerate(tagged(130, n_tags, seed, most=4)):
        x = x | {f"own {chr(0x4E00 + row)}": 4}  # This feature keeps it from being a near duplicate.
        assert model.rank_one(x) == pytest.approx(reference.score(x), abs=2e-3)
        model.learn_one(x, tags)
        if state(model).scalar("burst_examples"):
            break
        reference.learn(tags)
    assert row > 30


def long_texts(n, seed):
    """Each has 300 words that mean nothing, and one word for each of its four tags."""
    rng = random.Random(seed)
    for _ in range(n):
        tags, words = set(rng.sample(range(150), 4)), [f"w{int(3000 ** rng.random())}" for _ in range(300)]
        words += [f"sign{tag}" for tag in tags]
        yield " ".join(rng.sample(words, len(words))), tags


def test_one_word_of_a_long_text_decides_a_tag():
    model = teach(WLTLSTagger(columns="auto", seed=0), long_texts(400, seed=0))
    assert f1(model, list(long_texts(100, seed=1))) > 0.9


def test_the_tags_with_the_most_votes_are_listed():
    model = teach(WLTLSTagger(seed=0), tagged(400, 300))
    tags = list(paths(model))
    for x, _ in tagged(20, 300, seed=1):
        example = Example(model, x)
        can_vote = np.array([len(term.sums) <= tuning.MAX_VOTING_TERM_TAGS for term in example.terms])
        votes = example.associations(tags) ** 2 @ (example.values * can_vote)
        bar = 1.001 * np.sort(votes)[-12]
        assert set() < {tag for tag, vote in zip(tags, votes, strict=True) if vote > bar} <= model.rank_one(x).keys()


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
