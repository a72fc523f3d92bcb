"""Accuracy by the number of examples that a class has, with and without an embedder."""

import collections
import warnings
from typing import Any

import comparison
import numpy as np
import sets
import timing
from options import Options
from sets import Rows
from sklearn.linear_model import LogisticRegression

from wltls_stream import WLTLSClassifier
from wltls_stream._embedding.onnx_encoder import OnnxEncoder

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
EXAMPLES_A_CLASS = (1, 2, 5, 10, 20, 50)
ROWS_TIMED = 1000
TINY_ROWS = 60


class CachedEmbedder:
    """All the models share this, so that each text is embedded once."""

    def __init__(self) -> None:
        self.encoder = OnnxEncoder(EMBEDDER)
        self.vectors: dict[str, np.ndarray] = {}

    def encode(self, texts: list[str]) -> np.ndarray:
        if new := [text for text in texts if text not in self.vectors]:
            self.vectors.update(zip(new, self.encoder.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


def first_of_each_class(rows: Rows, n: int) -> Rows:
    seen, kept = collections.Counter[int](), []
    for label in rows.y:
        seen[label] += 1
        kept.append(seen[label] <= n)
    return rows[np.array(kept)]


def accuracies(train: Rows, test: Rows, embedder: CachedEmbedder) -> dict[str, float]:
    """Logistic regression gets the cost that is best on the test part, since there are no rows to spare."""
    figures = {}
    for name, model_embedder in {"words": None, "words and embedder": embedder}.items():
        model = WLTLSClassifier(columns="auto", embedder=model_embedder, seed=0)
        model.learn_many(train.for_wltls, train.y)
        figures[name] = comparison.accuracy_of(model, test)
    vectors, test_vectors = embedder.encode(train.for_wltls), embedder.encode(test.for_wltls)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns of one example a class.
        peers = [LogisticRegression(C=C, max_iter=1000).fit(vectors, train.y) for C in (1, 10, 100)]
    return figures | {"logistic regression": 100 * max(peer.score(test_vectors, test.y) for peer in peers)}


def by_examples(name: str, options: Options) -> dict[str, Any]:
    task, embedder = sets.load(options.data, name), CachedEmbedder()
    train, test = (rows[: TINY_ROWS if options.tiny else None] for rows in task.parts())
    samples = [*(first_of_each_class(train, n) for n in EXAMPLES_A_CLASS), train]
    texts = np.array([label.replace("_", " ") for label in task.names[: task.n_classes]], object)
    return {
        "names": accuracies(Rows(texts, [[label] for label in range(task.n_classes)]), test, embedder),
        "points": [{"examples": len(rows) / task.n_classes} | accuracies(rows, test, embedder) for rows in samples],
    }


def embedder_time(name: str, options: Options) -> dict[str, float]:
    """Return the microseconds a text that a model with the embedder takes, singly and in a batch."""
    rows = sets.load(options.data, name).train[: options.scaled(ROWS_TIMED)]

    def one_round() -> dict[str, float]:
        singly, in_a_batch = (WLTLSClassifier(columns="auto", embedder=EMBEDDER, seed=0) for _ in range(2))
        return {
            "singly": 1e6 * timing.predict_then_learn(singly, rows.for_wltls, rows.y) / len(rows),
            "in a batch": 1e6 * timing.seconds(in_a_batch.learn_many, rows.for_wltls, rows.y) / len(rows),
        }

    return timing.medians(one_round, options.rounds)
