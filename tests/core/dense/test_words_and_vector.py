"""Words and a vector together, beside each alone."""

import numpy as np
import pytest
from streams import accuracy, as_text, teach, topics

from wltls_stream import WLTLSClassifier


def described(n, seed):
    """Each example has a few words, which often mislead, and a long vector that is a noisy copy of its class's."""
    centres, rng = np.random.default_rng(0).normal(size=(100, 384)), np.random.default_rng(seed + 1)
    return [
        ({"text": as_text(x), "vector": centres[int(y[1:])] + 2.5 * rng.normal(size=384)}, y)
        for x, y in topics(n, 100, seed, noise=30)
    ]


@pytest.mark.parametrize("per_class", [1, 5])
def test_together_they_are_as_good_as_the_better_one(per_class):
    rows, test, train = described(2000, 0), described(1000, 1), []
    for _ in range(per_class):
        train += list({y: (x, y) for x, y in rows}.values())
        rows = [row for row in rows if not any(row[0] is x for x, _ in train[-100:])]
    both, text, vector = (
        accuracy(teach(WLTLSClassifier(columns=columns, seed=0), train), test)
        for columns in ("auto", {"vector": "ignore"}, {"text": "ignore"})
    )
    assert both > max(text, vector) - 0.01


def test_three_examples_of_a_long_vector_come_close_to_their_centred_cosines():
    rng, ours, cosines = np.random.default_rng(0), [], []
    for _ in range(30):
        centres = rng.normal(size=(3, 384))
        seeds, labels = centres + 2.5 * rng.normal(size=(3, 384)), rng.integers(3, size=20)
        queries = centres[labels] + 2.5 * rng.normal(size=(20, 384))
        model = teach(WLTLSClassifier(columns="auto", seed=0), zip(seeds, range(3), strict=True))
        ours.append(model.predict_many(queries) == labels)
        queries, seeds = queries - seeds.mean(axis=0), seeds - seeds.mean(axis=0)
        cosines.append((queries @ (seeds.T / np.linalg.norm(seeds, axis=1))).argmax(axis=1) == labels)
    assert np.mean(ours) > np.mean(cosines) - 0.1
