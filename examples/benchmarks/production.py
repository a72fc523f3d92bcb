"""Benchmarks for a long-running model: the memory budget, forgetting, and a soak run."""

import time

import corpora
import footprint
import numpy as np
import scores

from wltls_stream import WLTLSClassifier

FORGETTING_RATES = (0, 1e-5, 3e-5, 1e-4, 3e-4)


def trained(X, y, passes: int = 1, **parameters) -> WLTLSClassifier:
    model = WLTLSClassifier(seed=0, **parameters)
    for _ in range(passes):
        model.learn_many(X, y)
    return model


def budget(corpus, options) -> list[dict]:
    """Measure the accuracy under budgets that are fractions of the model's unlimited size."""
    full_size, figures = None, []
    for share in (1, 0.5, 0.25) if options.tiny else (1, 0.5, 0.25, 0.125, 0.0625):  # Less would not hold the classes.
        model = trained(corpus.X, corpus.y, max_size=full_size and full_size * share)
        size = model.stats()["bytes"] / 2**20
        full_size = full_size or size
        figures.append({"share": share, "mib": size, "accuracy": scores.accuracy(model, corpus.X_test, corpus.y_test)})
    return figures


def in_time_order(corpus, options) -> dict:
    """The test part follows the training part in time, and is predicted and learned one example at a time."""
    figures = {}
    for rate in FORGETTING_RATES:
        model, n_correct = trained(corpus.X, corpus.y, forgetting=rate), 0
        for x, y in zip(corpus.X_test, corpus.y_test.tolist(), strict=True):
            x = dict(zip(x.indices.tolist(), x.data.tolist(), strict=True))
            n_correct += model.predict_one(x) == y
            model.learn_one(x, y)
        figures[rate] = 100 * n_correct / len(corpus.y_test)
    return figures


def swapped_labels(corpus, options) -> dict:
    """Train ten passes and then one with a tenth of the labels rotated, and measure the accuracy on those classes."""
    new_label = np.arange(corpus.y_test.max() + 1)
    moved = np.random.default_rng(0).choice(corpus.n_classes, corpus.n_classes // 10, replace=False)
    new_label[moved] = np.roll(moved, 1)
    rows = np.isin(corpus.y_test, moved)
    test = corpus.X_test[rows], new_label[corpus.y_test[rows]]
    figures = {}
    for rerank in (32, 0):
        figures[rerank] = {"fresh": scores.accuracy(trained(corpus.X, new_label[corpus.y], rerank=rerank), *test)}
        for rate in FORGETTING_RATES:
            model = trained(corpus.X, corpus.y, passes=10, rerank=rerank, forgetting=rate)
            model.learn_many(corpus.X, new_label[corpus.y])
            figures[rerank][rate] = scores.accuracy(model, *test)
    return figures


def soak_in_this_process(n_rounds: int, size: int) -> list[dict]:
    model, figures = WLTLSClassifier(seed=0, max_size=64, forgetting=1e-5), []
    for number in range(n_rounds):
        X, y = corpora.synthetic(size, 1000, seed=number)
        X.resize(size, 2**31 - 1)
        X.indices[::12] = 50_000 + number * size + np.arange(size)  # Each example has one word never seen before.
        accuracy = scores.accuracy(model, X[:1000], y[:1000])
        start = time.perf_counter()
        model.learn_many(X, y)
        speed = 1e6 * (time.perf_counter() - start) / size
        figures.append(
            model.stats() | {"accuracy": accuracy, "microseconds": speed, "resident": footprint.resident_bytes()}
        )
    return figures


def soak(options) -> list[dict]:
    """Learn twenty million examples under a budget of 64 MiB."""
    return footprint.in_new_process(soak_in_this_process, 100, options.scaled(200_000))
