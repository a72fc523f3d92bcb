"""Time against the number of classes and the length of the stream, and the latency of single calls."""

import time

import corpora
import numpy as np
import timing
from speed import OURS

from wltls_stream import WLTLSClassifier


def model_of(n_classes: int, **parameters) -> WLTLSClassifier:
    """It has seen every class, and at least 100,000 examples unless it is a tiny one."""
    model = WLTLSClassifier(seed=0, **parameters)
    model.learn_many(*corpora.synthetic(max(n_classes, min(100 * n_classes, 100_000)), n_classes, in_turn=True))
    return model


def examples(n: int, n_classes: int, seed: int, in_turn: bool = False) -> tuple[list[dict], list[int]]:
    X, y = corpora.synthetic(n, n_classes, seed, in_turn)
    return [dict.fromkeys(row, 1.0) for row in X.indices.reshape(n, -1).tolist()], y.tolist()


def by_classes(options) -> dict:
    """Microseconds for `predict_one` then `learn_one`, on examples of twelve features."""
    counts = [options.scaled(count) for count in (1_000, 4_000, 10_000, 60_000, 250_000, 1_000_000)]
    seeds, figures = iter(range(1, 10**6)), {}
    for name, parameters in OURS.items():
        models = {count: model_of(count, **parameters) for count in counts}

        def one_round(models=models):
            times = {}
            for count, model in models.items():
                rows, y = examples(options.scaled(20_000), count, next(seeds))
                times[count] = 1e6 * timing.test_then_train(model, rows, rows, y) / len(y)
            return times

        times = timing.medians(one_round, options.repeats)
        figures[name] = [{"classes": k, "microseconds": times[k], "bytes": models[k].stats()["bytes"]} for k in counts]
    return figures


def by_length(options) -> dict:
    """A stream and one ten times as long."""
    X, y = corpora.synthetic(options.scaled(1_000_000), options.scaled(10_000))
    figures = {}
    for n in (len(y) // 10, len(y)):
        model = WLTLSClassifier(seed=0)
        figures[n] = {"seconds": timing.seconds(model.learn_many, X[:n], y[:n]), "bytes": model.stats()["bytes"]}
    return figures


def percentiles(rows: list[dict], y: list[int]) -> dict[str, float]:
    model, alone, clock = WLTLSClassifier(seed=0), WLTLSClassifier(seed=0), time.perf_counter_ns
    predicting, learning, only_learning = np.empty((3, len(y)))
    for i, (x, label) in enumerate(zip(rows, y, strict=True)):
        start = clock()
        model.predict_one(x)
        middle = clock()
        model.learn_one(x, label)
        learning[i], predicting[i] = clock() - middle, middle - start
    for i, (x, label) in enumerate(zip(rows, y, strict=True)):
        start = clock()
        alone.learn_one(x, label)
        only_learning[i] = clock() - start
    calls = {
        "predict_one": predicting,
        "learn_one": only_learning,
        "learn_one after predict_one": learning,
        "the two together": predicting + learning,
    }
    return {f"{name}, p{p}": np.percentile(times, p) / 1000 for name, times in calls.items() for p in (50, 99, 100)}


def latency(options) -> dict:
    """Microseconds a call, from an empty model through the growth of every table and two new slices."""
    rows, y = examples(options.scaled(300_000), options.scaled(100_000), seed=1)
    return timing.medians(lambda: percentiles(rows, y), options.repeats)
