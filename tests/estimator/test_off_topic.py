"""At a precision, a model of few classes declines input that is unlike all of them."""

import copy
import random

import numpy as np
import pytest
from streams import restored, state, teach

from wltls_stream import WLTLSClassifier

SHARED_WORDS = [f"common{n}" for n in range(40)]


def requests(n, topics, seed, n_own=4):
    """Each topic has eight words of its own, and all share forty."""
    rng = random.Random(seed)
    rows = []
    for topic in rng.choices(topics, k=n):
        words = [f"{topic}{k}" for k in rng.sample(range(8), n_own)] + rng.sample(SHARED_WORDS, 2)
        rows.append((dict.fromkeys(words, 1), topic))
    return rows


def near_misses(n, seed):
    """Most of their words are known, and one is a class's own, so the softmax is sure of them."""
    rng = random.Random(seed)
    return [dict.fromkeys([f"a{rng.randrange(8)}", *rng.sample(SHARED_WORDS, 1), "moon", "soup"], 1) for _ in range(n)]


def answered(model, X, **options):
    return np.mean([model.predict_one(x, precision=0.95, **options) is not None for x in X])


@pytest.fixture
def model():
    return teach(WLTLSClassifier(idf=True, seed=0), requests(600, "ab", 0))


def test_two_classes_decline_near_misses_and_answer_their_own_traffic(model):
    X = near_misses(200, 1)
    assert np.mean([max(model.predict_proba_one(x).values()) >= model.threshold(0.95)[0] for x in X]) > 0.9
    assert answered(model, X) == answered(model, X, among={"a"}) == answered(restored(state(model)), X) == 0
    assert all(model.predict_one(x, precision=0.95) == y for x, y in requests(200, "ab", 1))
    assert {model.predict_one(x) for x in X} == {"a"}


def test_an_input_that_has_had_a_label_is_on_topic(model):
    [x] = near_misses(1, 1)
    model.learn_one(x, "a")
    assert model.predict_one(x, precision=0.95) == "a"


def test_calibration_and_learning_both_follow_traffic_that_has_become_less_familiar(model):
    rows = [(x | {f"new {n} {k}": 1 for k in range(3)}, y) for n, (x, y) in enumerate(requests(2400, "ab", 2, 2))]
    X, calibrated = [x for x, _ in rows[-200:]], copy.deepcopy(model)
    assert answered(model, X) == 0
    calibrated.calibrate(*map(list, zip(*rows[:300], strict=True)))
    assert answered(calibrated, X) > 0.95 and answered(teach(model, rows[:-200]), X) > 0.95


def test_off_topic_rows_in_a_calibration_lower_the_coverage_and_not_the_threshold(model):
    rows = requests(300, "ab", 1) + [(x, None) for x in near_misses(100, 1)]
    model.calibrate(*map(list, zip(*rows, strict=True)))
    assert model.threshold(0.95)[1] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("has_text", [False, True])
def test_vectors_of_other_clusters_are_declined_in_single_calls_and_batches(has_text):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(22, 256))
    centres[2:] += 0.5 * centres[0]  # The other clusters lean to one class, so the softmax is sure of them.

    def examples(labels):
        vectors = centres[labels] + 0.5 * rng.normal(size=(len(labels), 256))
        return [{"text": f"topic{y}", "vector": v} if has_text else v for y, v in zip(labels, vectors, strict=True)]

    model, labels = WLTLSClassifier(columns="auto", seed=0), rng.integers(2, size=400)
    model.learn_many(examples(labels), labels)
    others = examples(rng.integers(2, 22, size=200))
    assert np.mean([max(model.predict_proba_one(x).values()) >= model.threshold(0.95)[0] for x in others]) > 0.3
    assert answered(model, others) == 0 and list(model.predict_many(others, precision=0.95)) == [None] * 200
    assert list(model.predict_many(examples(labels), precision=0.95)) == list(labels)
