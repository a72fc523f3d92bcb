"""The softmax head against a Python reference of the formulas in docs/how-it-works.md, and what it promises users."""

import collections
import dataclasses
import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import RelativeWeights, tuning
from river import datasets, evaluate, linear_model, metrics, preprocessing
from streams import accuracy, margins, paths, state, teach, topics, trained
from term_reference import Example

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import decode_margins, shortlist_scores
from wltls_stream._estimator import explanation

N_FEATURES, LOG_SHARE = 14, 7


def normalised(shares):
    total = sum(shares.values())
    return {y: share / total for y, share in shares.items()}


@dataclasses.dataclass
class Stage:
    """One softmax ranker as it was stored, and how it scored some classes."""

    name: str
    weights: np.ndarray
    covariance: np.ndarray
    features: np.ndarray
    p: dict


class Reference:
    """Takes the stored state, the margins, paths and ranking from the model, and scores and learns one example."""

    def __init__(self, model):
        self.model, self.cases = model, collections.Counter()
        self.is_narrow = model.rerank >= tuning.MIN_TWO_STAGE_LENGTH
        self.now, self.last_seen, self.latest, self.n_examples = 0, {}, None, collections.Counter()
        self.run, self.early_share, self.n_examples_in_runs, self.relative = 0, 1, 0, RelativeWeights()

    def needs_wide_search(self):
        lacks_rare_terms = tuning.MIN_RARE_TERM_RATIO * self.example.is_rare.sum() < len(self.example.terms)
        return lacks_rare_terms and self.example.index.saved.scalar("shortlist_recall") < tuning.GOOD_RECALL

    def shortlist(self, f, hinted):
        length, classes, example = self.model.rerank, self.model.classes, self.example
        ranking = decode_margins(self.model._engine, f.copy(), length)[0]
        if len(classes) <= length:
            return ranking
        rare = [(term, v) for term, v in zip(example.terms, example.values, strict=True) if term.is_rare]
        votes = collections.Counter()
        for term, v in rare:
            votes.update({y: v * total / (term.sum + 1) for y, total in term.sums.items()})
        n_best = length - min(length // tuning.POSITIONS_PER_VOTED_CLASS, tuning.MAX_VOTED_CLASSES)
        n_voted = depth = length
        if self.is_narrow:
            n_best, n_voted = int(tuning.TRELLIS_SHARE * length), length // 2
            depth = length if self.needs_wide_search() else n_best
        listed = [*ranking[:n_best], self.latest, *hinted]
        voted = sorted(votes.keys() - listed, key=lambda y: (-votes[y], example.index.class_ids[y]))
        return list(dict.fromkeys([*listed, *voted[:n_voted], *ranking[:depth]]))[:length]

    def stage(self, name, labels, path_scores):
        saved, n = self.example.index.saved, N_FEATURES
        weights, covariance = saved.array(f"{name}_weights")[:n], saved.array(f"{name}_covariance").reshape(16, 16)
        features = self.example.pair_features(labels, [path_scores[y] for y in labels], name == "first_stage")[:, :n]
        prior = np.minimum(0, features[:, 1] - min(saved.scalar("usual_size"), tuning.MAX_LOG_COUNT))
        prior *= tuning.RARE_CLASS_PENALTY + tuning.RARE_CLASS_WEIGHT_SHARE * max(0, -weights[1])
        prior /= [1 + (self.now - self.last_seen[y]) / tuning.PRIOR_HALF_LIFE for y in labels]
        scores = features @ weights + prior
        exp_scores = np.exp(scores - scores.max())
        p = dict(zip(labels, exp_scores / exp_scores.sum(), strict=True))
        return Stage(name, weights, covariance[:n, :n], features, p)

    def score(self, x, hinted=()):
        """`hinted` has the classes that this very example has had."""
        self.example, f, edges = Example(self.model, x), margins(self.model, x), paths(self.model)
        self.listed, self.stages, self.p, saved = self.shortlist(f, hinted), [], {}, self.example.index.saved
        if not self.listed:
            return {}
        finalists, path_scores = self.listed, {y: f[edges[y]].mean() for y in self.listed}
        self.lowest_margins = {y: f[edges[y]].min() for y in self.listed}
        if self.is_narrow and len(self.listed) > 2 and not (self.example.is_rare.all() or self.needs_wide_search()):
            self.stages.append(first := self.stage("first_stage", self.listed, path_scores))
            is_trusted = self.now >= tuning.MIN_FIRST_STAGE_EXAMPLES
            merit = first.p | dict.fromkeys([*hinted, self.latest], 2)
            n = sum(p >= is_trusted * tuning.MIN_FINALIST_PROBABILITY for p in merit.values())
            finalists = sorted(self.listed, key=merit.get, reverse=True)[: np.clip(n, 2, tuning.MAX_FINALISTS)]
            self.cases[
                "too few finalists" if n < 2 else "too many finalists" if n > len(finalists) else "finalists"
            ] += 1
        self.stages.append(last := self.stage("reranker", finalists, path_scores))
        shares = last.p
        if len(self.stages) == 2:  # A class that is no finalist keeps a share of its odds, but stays below the best.
            together, ceiling = sum(first.p[y] for y in finalists), 0.999 * max(last.p.values())
            shares = {y: min(tuning.NON_FINALIST_SHARE * p / together, ceiling) for y, p in first.p.items()} | last.p
            shares |= {y: max(shares[y], tuning.MIN_FINALIST_PROBABILITY) for y in hinted}
        total = sum(shares.values())
        self.p = {y: share / total for y, share in shares.items()}
        best = last.features[np.argmax(list(last.p.values()))]
        self.recall_features = np.array([1, math.log(max(last.p.values())), 2 * best[4], best[0], (best[7] + 3) / 2])
        self.p_in_shortlist = 1 / (1 + math.exp(-self.recall_features @ saved.array("listed_weights")))
        self.cases.update(term.form for term in self.example.terms)
        p = {y: self.p_in_shortlist * self.p.get(y, 0) + (1 - self.p_in_shortlist) / len(edges) for y in edges}
        a = self.concentration = math.exp(saved.array("log_concentrations")[0])
        return {y: (a * p[y] + (y in hinted)) / (a + len(hinted)) for y in p}

    def check_prediction(self, x, hinted=()):
        found, expected = self.model.predict_proba_one(x), self.score(x, hinted)
        np.testing.assert_allclose([found[y] for y in expected], list(expected.values()), rtol=1e-3, atol=1e-7)
        shares = shortlist_scores(self.model._engine, x)  # In these, the unlikely classes are not lost in a sum.
        listed = {y: p + (y in hinted) / self.concentration / self.p_in_shortlist for y, p in self.p.items()}
        assert normalised(shares) == pytest.approx(normalised(listed), rel=1e-3)

    def advance_runs(self, y):
        run, own = self.run * (y == self.latest), self.n_examples[y]
        gap = self.now + 1 - self.last_seen[y] if y in self.last_seen else None
        overall = self.now - run + 3 * (run > 0)
        self.now += 1
        self.n_examples[y] += 1
        self.latest, self.run, self.last_seen[y] = y, run + 1, self.now
        if gap is not None:
            is_soon = tuning.EARLY_RATIO * gap * (own - run + 1) < overall
            is_early = is_soon and gap <= tuning.MAX_EARLY_GAP
            self.early_share += (is_early - self.early_share) / tuning.EARLY_SHARE_WINDOW
        is_long = self.n_examples_in_runs >= tuning.MIN_RUN_EXAMPLES
        return self.early_share > tuning.RUN_THRESHOLD and (gap is not None or is_long)

    def learn(self, x, y, w):
        """Let the model learn the example that was just scored, and check all that it changed."""
        before = self.example.index.saved
        self.model.learn_one(x, y, w)
        w = self.relative(w)
        is_seeding = y not in self.last_seen and (self.latest is None or self.n_examples[self.latest] == 1)
        lr, is_in_run = min(w, tuning.MAX_LR), self.advance_runs(y)
        self.n_examples_in_runs += is_in_run

        errors, moved, p_right = {}, {}, 0
        if y in self.p and not is_in_run:
            p_right = self.p_in_shortlist * self.p[y]
        if self.stages and y in self.stages[-1].p and p_right < tuning.SURE_FOR_TERMS:
            errors = {label: (label == y) - p for label, p in self.stages[-1].p.items()}
            rivals = sorted(errors, key=errors.get)[: tuning.N_CORRECTED_RIVALS]
            moved = {label: errors[label] for label in rivals if errors[label] <= -tuning.MIN_POSTING_ERROR}
            moved[y] = errors[y]
        squared_error = sum(error**2 for error in moved.values())
        after = self.example.check_learning(self.model, [y], w, errors, moved, squared_error, lr * (not is_in_run), lr)

        is_sure = p_right >= tuning.SURE_FOR_EDGES and y == self.listed[0]  # The trellis must have it first too.
        self.cases["sure, but not by the edges"] += p_right >= tuning.SURE_FOR_EDGES and not is_sure
        if y in self.listed and not is_in_run:  # A run replays other classes on the edges.
            has_moved = after.arrays["weight_means"] != before.arrays["weight_means"]
            assert not has_moved if is_sure else has_moved or self.lowest_margins[y] > 0.9
        self.cases.update(
            {"sure": p_right >= tuning.SURE_FOR_TERMS, "run": is_in_run, "unlisted": y not in self.listed}
        )
        self.cases["no finalist"] += y in self.listed and y not in self.stages[-1].p

        usual, rate = before.scalar("usual_size"), tuning.USUAL_SIZE_RATE_EXAMPLES / self.now
        is_rare = math.log(max(self.example.index.totals(y)[0], 1)) < usual
        rate = np.clip(rate, tuning.MIN_USUAL_SIZE_RATE, tuning.MAX_USUAL_SIZE_RATE) * (not is_in_run)
        assert after.scalar("usual_size") == pytest.approx(
            max(0, usual + rate * (tuning.USUAL_SIZE_QUANTILE - is_rare))
        )
        if self.listed:
            self.check_recall(before, after, y in self.listed, lr * (not is_in_run and not is_seeding))
        for stage in self.stages:
            self.check_ranker(stage, after, y, lr * (not is_in_run))

    def check_recall(self, before, after, is_listed, lr):
        features, p = self.recall_features, self.p_in_shortlist
        curvature = lr * max(p * (1 - p), tuning.MIN_RECALL_CURVATURE)
        precision = np.linalg.inv(before.array("listed_covariance").reshape(5, 5))
        covariance = np.linalg.inv(precision + curvature * np.outer(features, features))
        weights = before.array("listed_weights") + lr * (is_listed - p) * covariance @ features
        covariance += np.diag(tuning.RECALL_DRIFT * curvature * (covariance.diagonal() < 1))
        np.testing.assert_allclose(after.array("listed_weights"), weights, atol=1e-4)
        np.testing.assert_allclose(after.array("listed_covariance"), covariance.ravel(), atol=1e-4)

    def check_ranker(self, stage, after, y, lr):
        weights, covariance, n = stage.weights, stage.covariance, len(stage.weights)
        if lr and y in stage.p:
            gradient = stage.features[list(stage.p).index(y)] - list(stage.p.values()) @ stage.features
            direction = covariance @ gradient
            variance = gradient @ direction
            gain = 1 / (1 / lr + variance)
            max_change = tuning.MAX_SCORE_CHANGE_PER_CLASS * len(after.labels)
            step = min(tuning.SOFTMAX_STEP * gain, max_change / (variance + 1e-300))
            weights = weights + step * direction
            covariance = covariance - gain * np.outer(direction, direction)
            if stage.name == "reranker" and weights[LOG_SHARE] < 0:
                weights -= weights[LOG_SHARE] * covariance[LOG_SHARE] / covariance[LOG_SHARE, LOG_SHARE]
        np.testing.assert_allclose(after.array(f"{stage.name}_weights")[:n], weights, atol=1e-3)
        if after.scalar("epoch") == self.example.index.epoch:  # A new epoch inflates the covariance.
            found = after.array(f"{stage.name}_covariance").reshape(16, 16)[:n, :n]
            np.testing.assert_allclose(found, covariance, atol=1e-4)


def follow_reference(stream, **parameters):
    """Compare each prediction and update with the reference, and return how often each special case came."""
    model = WLTLSClassifier(**parameters)
    reference = Reference(model)
    np.testing.assert_array_equal(state(model).array("reranker_weights"), tuning.SOFTMAX_TERM_WEIGHTS)
    np.testing.assert_array_equal(state(model).array("first_stage_weights"), tuning.SOFTMAX_RARE_TERM_WEIGHTS)
    for n, ((x, y), w) in enumerate(zip(stream, itertools.cycle([1, 1, 0.5, 2]))):
        if reference.n_examples_in_runs == tuning.MIN_RUN_EXAMPLES:
            break  # Examples are held out from here on, which the tests of the stream cover.
        x = x | {f"own {chr(0x4E00 + n)}": math.hypot(*x.values())}  # This feature keeps it from being a repeat.
        reference.check_prediction(x)
        reference.learn(x, y, w)
    return +reference.cases


@settings(max_examples=8)
@given(st.sampled_from([1, 6, 32, 100]), st.sampled_from([5, 50, 150]), st.integers(0, 999))
def test_probabilities_and_updates_equal_the_reference(rerank, n_classes, seed):
    stream = topics(170, n_classes, seed, noise=30, signed=True) + topics(30, 2, seed)
    assert "run" in follow_reference(stream, rerank=rerank, seed=seed)


@pytest.mark.parametrize("forgetting", [0, 0.002])
def test_two_stages_equal_the_reference_on_every_form_of_term(forgetting):
    """Twenty terms are in most examples, so that the common terms fill more than one chunk of a kernel."""
    rng, stream = random.Random(0), topics(400, 300, noise=30, signed=True)
    stream = [
        (x | {f"usual {i}": rng.uniform(0.05, 0.2) for i in range(20) if rng.random() < 0.9}, y) for x, y in stream
    ]
    cases = follow_reference(stream + topics(200, 60, seed=1, noise=30), seed=0, forgetting=forgetting)
    # A sure answer needs a shortlist that is trusted to hold the right class, which takes an easier stream.
    cases += follow_reference(topics(500, 40, noise=3), seed=0, forgetting=forgetting)
    assert cases.keys() >= {"unknown", "singleton", "rare", "hashed", "dense", "sure", "unlisted", "no finalist"}
    assert cases.keys() >= {"finalists", "too few finalists", "too many finalists", "sure, but not by the edges"}


def reference_after(stream, weights):
    """Return a reference that can predict, for a model that has learned the stream."""
    reference = Reference(WLTLSClassifier(seed=0))
    for (x, y), w in zip(stream, weights, strict=False):
        reference.model.learn_one(x, y, w)
        reference.now += 1
        reference.latest, reference.last_seen[y] = y, reference.now
    return reference


def test_a_class_that_the_very_example_has_had_is_a_finalist_however_unlikely():
    stream, corrected = topics(1500, 100), [(x, f"c{int(y[1:]) ^ 1}") for x, y in topics(10, 100, seed=1)]
    reference = reference_after(stream + corrected, [1] * len(stream) + [1e-3] * len(corrected))
    n_unlikely = 0
    for x, y in corrected:
        reference.check_prediction(x, hinted=[y])
        n_unlikely += len(reference.stages) == 2 and reference.stages[0].p[y] < tuning.MIN_FINALIST_PROBABILITY
    assert n_unlikely > 3


def test_an_embedding_is_scored_in_one_stage():
    rng, n = np.random.default_rng(0), 2 * tuning.MAX_TRELLIS_TERMS
    stream = [(dict(enumerate(rng.normal(size=n).tolist())), y) for y in rng.integers(50, size=600).tolist()]
    reference = reference_after(stream[:-5], itertools.repeat(1))
    for x, _ in stream[-5:]:
        reference.check_prediction(x)
        assert len(reference.stages) == 1 and not reference.example.is_rare.any()


def test_classes_that_share_a_few_common_features_get_a_full_shortlist():
    rng = random.Random(0)
    codes = [rng.sample(range(30), 6) for _ in range(1000)]
    stream = [(dict.fromkeys(rng.sample(codes[y], 4), 1), y) for y in rng.choices(range(1000), k=2000)]
    model = teach(WLTLSClassifier(seed=0), stream)
    assert all(len(shortlist_scores(model._engine, x)) == model.rerank for x, _ in stream[:20])


def test_classes_whose_ids_share_a_slot_keep_their_own_votes_and_sums():
    n = tuning.VOTE_SLOTS
    reference = reference_after([({y: 1, "shared": 0.5}, y) for y in range(n + 50)], itertools.repeat(1))
    for y in range(0, 40, 10):
        reference.check_prediction({y: 1, y + n: 2, y + 1: 1.5, "shared": 1})
        assert {y, y + n} <= {*reference.listed}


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
