"""Decode one trained model with several losses: built in, from River, and a function of our own."""

import numpy as np
from river import datasets, optim, preprocessing

from wltls_stream import WLTLSClassifier


def savage(z: np.ndarray) -> np.ndarray:
    """A bounded loss: one edge that is badly wrong cannot veto a class."""
    return 1 / (1 + np.exp(2 * z)) ** 2


examples = list(datasets.ImageSegments())
classifier = WLTLSClassifier(rerank=0, seed=0)  # Without the reranker, the loss alone chooses the answer.
model = preprocessing.StandardScaler() | classifier
for x, y in examples[:1800]:
    model.learn_one(x, y)

for name, loss in {
    "exponential": "exponential",
    "hamming": "hamming",
    "River's Log": optim.losses.Log(),
    "savage": savage,
}.items():
    classifier.loss = loss
    print(f"{name:12} {np.mean([model.predict_one(x) == y for x, y in examples[1800:]]):.1%}")
