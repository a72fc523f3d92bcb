"""Embeddings and numeric records, beside a batch softmax, nearest neighbours, Vowpal Wabbit and River's classifiers."""

import time
import warnings

import numpy as np
import raw_input
import timing
import vowpalwabbit
from river import datasets, evaluate, forest, linear_model, metrics, neighbors, preprocessing, tree
from scores import calibration_error
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from wltls_stream import WLTLSClassifier

MOST_TIMED_ROWS = 30_000
MOST_TUNING_ROWS = 15_000


def auto(**parameters) -> WLTLSClassifier:
    return WLTLSClassifier(columns="auto", seed=0, **parameters)


def clustered(n_classes: int, length: int, seed: int = 0):
    """Return a function that draws examples of given classes, which lie in groups within groups, as taxonomies do."""
    rng = np.random.default_rng(seed)
    centres = np.zeros((1, length), np.float32)
    for n in (round(n_classes ** (1 / 3)), round(n_classes ** (2 / 3)), n_classes):
        centres = centres[rng.integers(len(centres), size=n)] + rng.standard_normal((n, length), np.float32)
    noise = np.float32(2 * (length / 128) ** 0.25)  # About as hard at any length.
    return lambda y: centres[y] + noise * rng.standard_normal((len(y), length), np.float32)


def rows_of(options, name: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    if options.tiny:
        y = np.random.default_rng(len(part)).integers(20, size=400)
        return clustered(20, 16)(y), y
    with np.load(options.data / name / f"{part}.npz") as file:
        return file["x"].astype(np.float32) / (256 if file["x"].dtype == np.int8 else 1), file["y"]


def is_unseen(X_test: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Which test rows have no copy in the training part."""
    seen = {x.tobytes() for x in X}
    return np.array([x.tobytes() not in seen for x in X_test])


def quality(model, X, y) -> dict:
    labels, probabilities = model.predict_proba_many(X, top_k=1)
    right = labels[:, 0] == y
    size = model.stats()["bytes"] / 2**20
    return {
        "accuracy": 100 * right.mean(),
        "calibration_error": calibration_error(probabilities[:, 0], right),
        "mib": size,
    }


def of_ours(name: str, options) -> dict:
    (X, y), test, found = rows_of(options, name, "train"), rows_of(options, name, "test"), {}
    rows, unseen = np.arange(len(y)), is_unseen(test[0], X)
    for case, order, model in [
        ("default", rows, auto()),
        ("twice", np.tile(rows, 2), auto()),
        ("sorted", np.argsort(y, kind="stable"), auto()),
        ("max_size=5", rows, auto(max_size=5)),
        ("rerank=0", rows, auto(rerank=0)),
    ]:
        model.learn_many(X[order], y[order])
        found[case] = quality(model, *test)
        found[case]["unseen"] = quality(model, test[0][unseen], test[1][unseen])["accuracy"]
    return found


def of_peers(name: str, options) -> dict:
    """Each gets its best setting on the start of the training part."""
    (X, y), (X_test, y_test), found = rows_of(options, name, "train"), rows_of(options, name, "test"), {}
    unit, unseen = np.linalg.norm(X, axis=1).mean(), is_unseen(X_test, X)
    peers = {
        "softmax": (lambda C: LogisticRegression(C=C / unit**2, max_iter=200), (30, 1000)),
        "neighbours": (lambda k: KNeighborsClassifier(k, weights="distance", metric="cosine"), (1, 10, 30)),
    }
    n = min(len(y), MOST_TUNING_ROWS)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for peer, (make, choices) in peers.items():
            held = slice(n * 4 // 5, n)
            best = max(choices, key=lambda c: make(c).fit(X[: held.start], y[: held.start]).score(X[held], y[held]))
            right = make(best).fit(X, y).predict(X_test) == y_test
            found[peer] = {"accuracy": 100 * right.mean(), "unseen": 100 * right[unseen].mean(), "setting": best}
    return found


def with_text(name: str, options) -> dict:
    """The set's rows are those of the set of texts whose name it extends."""
    found, parts = {}, []
    for part in ("train", "test"):
        texts, y = raw_input.rows_of(options, name.partition("_")[0], part)
        parts.append((list(zip(texts, rows_of(options, name, part)[0], strict=not options.tiny)), y))
    for case, columns in {"text": [0], "vector": [1], "both": [0, 1]}.items():
        train, test = (([{c: row[c] for c in columns} for row in rows], y[: len(rows)]) for rows, y in parts)
        model = auto()
        model.learn_many(*train)
        found[case] = quality(model, test[0], np.array(test[1]))
    return found


def beside_vowpal_wabbit(X: np.ndarray, y: np.ndarray, options) -> dict[str, float]:
    """Microseconds to predict and then learn a row. Vowpal Wabbit parses lines that were made beforehand."""
    numbers = (np.unique(y, return_inverse=True)[1] + 1).tolist()
    lines = ["| " + " ".join(f"{j}:{value:.3g}" for j, value in enumerate(x.tolist()) if value) for x in X]
    labelled, rows = [f"{number} {line}" for number, line in zip(numbers, lines, strict=True)], list(X)

    def one_round():
        peer = vowpalwabbit.Workspace(f"--log_multi {max(numbers)} -b {min(options.bits, 24)} --quiet")
        start = time.perf_counter()
        for line, example in zip(lines, labelled, strict=True):
            peer.predict(line)
            peer.learn(example)
        times = {"VW log_multi": time.perf_counter() - start}
        peer.finish()
        return times | {"wltls": timing.test_then_train(auto(), rows, rows, numbers)}

    return {name: 1e6 * seconds / len(y) for name, seconds in timing.medians(one_round, options.repeats).items()}


def speed(name: str, options) -> dict[str, float]:
    X, y = rows_of(options, name, "train")
    return beside_vowpal_wabbit(X[:MOST_TIMED_ROWS], y[:MOST_TIMED_ROWS], options)


def wide(options) -> dict[str, float]:
    """3,072 dimensions and 1,000 classes."""
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(options.scaled(1000)), 5))
    return beside_vowpal_wabbit(clustered(y.max() + 1, 3072)(y), y, options)


def by_classes(options) -> list[dict]:
    """128 dimensions, after five examples of each class. The peer compares a row with every class's mean."""
    rng, found = np.random.default_rng(0), []
    for n_classes in map(options.scaled, (1_000, 3_000, 10_000, 30_000, 100_000)):
        draw, y = clustered(n_classes, 128), rng.permutation(np.repeat(np.arange(n_classes), 5))
        X, y_test = draw(y), rng.integers(n_classes, size=options.scaled(3000))
        model, X_test = auto(), draw(y_test)
        model.learn_many(X, y)
        means = np.array([rows.mean(axis=0) for rows in np.split(X[np.argsort(y)], n_classes)])
        nearest = (X_test @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
        point = quality(model, X_test, y_test) | {
            "classes": n_classes,
            "nearest_mean": 100 * np.mean(nearest == y_test),
        }

        def one_round(model=model, draw=draw, n_classes=n_classes):
            y = rng.integers(n_classes, size=options.scaled(1000))
            rows = list(draw(y))
            return {"microseconds": 1e6 * timing.test_then_train(model, rows, rows, y.tolist()) / len(y)}

        found.append(point | timing.medians(one_round, options.repeats))
    return found


def on_rivers_sets(options) -> dict:
    """Progressive accuracy. River's classifiers get a scaler, and ours the rows as they are."""
    peers = {
        "SoftmaxRegression": linear_model.SoftmaxRegression(),
        "HoeffdingTreeClassifier": tree.HoeffdingTreeClassifier(),
        "KNNClassifier": neighbors.KNNClassifier(engine=neighbors.LazySearch(1000)),
        "ARFClassifier": forest.ARFClassifier(seed=0),
        "AMFClassifier": forest.AMFClassifier(seed=0),
    }
    models = {"wltls": auto()} | {name: preprocessing.StandardScaler() | peer for name, peer in peers.items()}
    found = {}
    for stream in (datasets.ImageSegments(), datasets.Bananas(), datasets.Phishing()):
        rows = list(stream.take(options.scaled(10_000)))
        found[type(stream).__name__] = {
            name: 100 * evaluate.progressive_val_score(rows, model.clone(), metrics.Accuracy()).get()
            for name, model in models.items()
        }
    return found
