"""`calibrate` on rows that the model has learned, and on traffic that repeats."""

import copy
import random

import numpy as np
import pytest
from streams import as_text, blobs, hard, state, tagged, teach, topics

from wltls_stream import WLTLSClassifier, WLTLSTagger

TRAIN, NEW = hard(3000), hard(1000, seed=1)


def calibrated(model, rows):
    model = copy.deepcopy(model)
    model.calibrate(*map(list, zip(*rows, strict=True)))
    return model


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (WLTLSClassifier(idf=True, seed=0), TRAIN[:500]),
        (WLTLSClassifier(rerank=0, seed=0), TRAIN[:500]),
        (WLTLSClassifier(columns="auto", seed=0), [(as_text(x), y) for x, y in topics(500)]),
        (WLTLSClassifier(columns="auto", seed=0), blobs(500, 20)),
        (WLTLSTagger(seed=0), tagged(500)),
    ],
    ids=["features", "no reranker", "text", "vectors", "tags"],
)
@pytest.mark.parametrize("passes", [1, 2])
def test_learned_rows_are_refused_and_change_nothing(model, rows, passes):
    model = teach(model.clone(), rows * passes)
    before = state(model)
    with pytest.raises(ValueError, match=r"already learned (19\d|200) of the 200 rows"):
        model.calibrate(*map(list, zip(*rows[-200:], strict=True)))
    assert state(model) == before


def test_learned_rows_among_new_ones_are_left_out():
    model = teach(WLTLSClassifier(idf=True, seed=0), TRAIN)
    expected = calibrated(model, NEW).threshold(0.8)
    assert 0.2 < expected[1] < 0.8
    assert calibrated(model, NEW + TRAIN[-800:]).threshold(0.8) == pytest.approx(expected, abs=0.015)


def test_too_few_new_rows_are_refused_with_their_number():
    model = teach(WLTLSClassifier(seed=0), TRAIN[:200])
    for x, _ in TRAIN[200:205]:
        model.reject_one(x)
    rows = NEW[:25] + TRAIN[195:200] + [(x, None) for x, _ in TRAIN[200:205]]
    with pytest.raises(ValueError, match=r"at least 30 rows, and got 25 that count, .* learned 10 of the 35 rows"):
        calibrated(model, rows)


def test_a_learned_input_with_another_label_counts_as_a_mistake():
    model = teach(WLTLSClassifier(seed=0), topics(500, 5))
    changed = [(x, "c1" if y == "c0" else "c0") for x, y in topics(500, 5)]
    assert calibrated(model, changed).threshold(0.8)[1] == 0


def test_repeats_count_where_the_traffic_has_them():
    rng, common = random.Random(0), hard(50, seed=2)
    traffic = [rng.choice(common) if rng.random() < 0.6 else row for row in hard(6000, seed=3)]
    model = calibrated(teach(WLTLSClassifier(idf=True, seed=0), traffic[:3000]), traffic[3000:4500])
    right = [answer == y for x, y in traffic[4500:] if (answer := model.predict_one(x, precision=0.9)) is not None]
    assert np.mean(right) >= 0.9
    assert model.threshold(0.9)[1] == pytest.approx(len(right) / 1500, abs=0.03)
