"""An embedder: what it is worth by the examples that a class has, and the time that the model adds to it."""

import collections
import warnings

import numpy as np
import timing
from raw_input import percent_right, rows_of
from scores import calibration_error
from sklearn.linear_model import LogisticRegression

from wltls_stream import WLTLSClassifier
from wltls_stream._embedding.onnx_encoder import OnnxEncoder

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
EXAMPLES_A_CLASS = (1, 2, 5, 10, 20, 50)
TIMED_ROWS, TURN = 2000, 250
TINY_ROWS = 60


class Embedded:
    """Stands in for the embedder, so that all the models together embed each text once."""

    def __init__(self) -> None:
        self.encoder, self.vectors = OnnxEncoder(EMBEDDER), {}

    def encode(self, texts: list[str]) -> np.ndarray:
        if new := [text for text in texts if text not in self.vectors]:
            self.vectors.update(zip(new, self.encoder.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


def texts_of(options, name: str, part: str) -> tuple[list[str], list[str]]:
    X, y = rows_of(options, name, part)
    return (X[:TINY_ROWS], y[:TINY_ROWS]) if options.tiny else (X, y)


def first_of_each(X: list[str], y: list[str], n: int) -> tuple[list[str], list[str]]:
    seen, rows = collections.Counter(), []
    for row, label in enumerate(y):
        seen[label] += 1
        if seen[label] <= n:
            rows.append(row)
    return [X[row] for row in rows], [y[row] for row in rows]


def figures(X, y, X_test, y_test, embedder=None) -> dict[str, float]:
    model = WLTLSClassifier(columns="auto", embedder=embedder, seed=0)
    model.learn_many(X, y)
    labels, probabilities = model.predict_proba_many(X_test, top_k=1)
    right = labels[:, 0] == np.array(y_test)
    return {"accuracy": 100 * right.mean(), "calibration_error": calibration_error(probabilities[:, 0], right)}


def by_examples(name: str, options) -> dict:
    """Learn each class's first rows, all rows, or only the classes' names. Logistic regression gets its best C."""
    train, (X_test, y_test), embedder = texts_of(options, name, "train"), texts_of(options, name, "test"), Embedded()
    warnings.filterwarnings("ignore", "The number of unique classes")  # One example a class is the point here.
    classes, vectors_test, points = sorted(set(train[1])), embedder.encode(X_test), []
    for X, y in [*(first_of_each(*train, n) for n in EXAMPLES_A_CLASS[: 1 if options.tiny else None]), train]:
        vectors = embedder.encode(X)
        peers = (LogisticRegression(C=C, max_iter=1000).fit(vectors, y) for C in (1, 10, 100))
        point = {
            "words": figures(X, y, X_test, y_test),
            "words and embedder": figures(X, y, X_test, y_test, embedder),
            "vector alone": figures(vectors, y, vectors_test, y_test),
            "logistic regression": {"accuracy": max(percent_right(p.predict(vectors_test), y_test) for p in peers)},
        }
        points.append({"examples": len(y) / len(classes), "models": point})
    names = [label.replace("_", " ") for label in classes], classes, X_test, y_test
    return {"points": points, "names": {"words": figures(*names), "words and embedder": figures(*names, embedder)}}


def overhead(name: str, options) -> dict[str, float]:
    """Microseconds a text, for the embedder alone and for a model that also predicts and learns. No text repeats."""
    rows = dict(zip(*texts_of(options, name, "train"), strict=True))
    X, y, encoder = list(rows)[:TIMED_ROWS], list(rows.values())[:TIMED_ROWS], OnnxEncoder(EMBEDDER)

    def one_round():
        times = collections.Counter()
        singly, in_batches = (WLTLSClassifier(columns="auto", embedder=EMBEDDER, seed=0) for _ in range(2))
        for part in (slice(start, start + TURN) for start in range(0, len(y), TURN)):
            times["embedder, singly"] += timing.seconds(list, (encoder.encode([x]) for x in X[part]))
            times["model, singly"] += timing.test_then_train(singly, X[part], X[part], y[part])
            times["embedder, in batches"] += timing.seconds(encoder.encode, X[part])
            times["model, in batches"] += timing.seconds(in_batches.predict_many, X[part])
            times["model, in batches"] += timing.seconds(in_batches.learn_many, X[part], y[part])
        return times

    return {case: 1e6 * seconds / len(y) for case, seconds in timing.medians(one_round, options.repeats).items()}
