"""The experiments of Evron, Moroshko and Crammer (NeurIPS 2018), with their recipe. Shares are in percent."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import corpora
import numpy as np
import scores

from wltls_stream import WLTLSClassifier
from wltls_stream.bounds import error_bound

WIDTHS = (2, 3, 5, 10, 20)
PASSES = 3
LOSSES = ("exponential", "squared", "log", "hinge", "squared_hinge", "hamming")
THRESHOLDS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)
PRUNING_MAY_COST = 1.0


def sweep_widths(data: Path, name: str, seeds: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Yield a row for each width and seed. The last width, the number of classes, is one-vs-rest."""
    corpus = corpora.load(data, name)
    examples = training_examples(corpus)
    for width, seed in itertools.product((*WIDTHS, corpus.n_classes), seeds):
        greedy = scores.accuracy(trained(corpus, width, seed, "greedy"), corpus.X_test, corpus.y_test)
        model = trained(corpus, width, seed, "random")
        stats, figures = model.stats(), error_bound(model, examples)
        accuracies = accuracy_by_loss(model, corpus)
        curve = prune_by_steps(model, corpus)
        affordable = [step for step in curve if step["validation"] >= curve[0]["validation"] - PRUNING_MAY_COST]
        yield {
            "width": width,
            "seed": seed,
            "edges": stats["edges"],
            "non_zero": 100 * curve[0]["weights"] / (stats["edges"] * stats["features"]),
            "accuracy": accuracies["exponential"],
            "accuracy_by_loss": accuracies,
            "greedy_accuracy": greedy,
            "binary_loss": figures["binary_loss"],
            "bound": 100 * figures["bound"],
            "training_error": 100 * figures["training_error"],
            "pruning": curve,
            "pruned": affordable[-1],
        }


def training_examples(corpus: corpora.Corpus) -> list[tuple[dict[int, float], int]]:
    """With column numbers for keys, these are the features that `learn_many` sees."""
    rows = [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in corpus.X]
    return list(zip(rows, corpus.y.tolist(), strict=True))


def trained(corpus: corpora.Corpus, width: int, seed: int, assignment: str) -> WLTLSClassifier:
    model = WLTLSClassifier.paper(corpus.n_classes, width, seed, assignment=assignment)
    rng = np.random.default_rng(seed)
    for _ in range(PASSES):
        order = rng.permutation(len(corpus.y))
        model.learn_many(corpus.X[order], corpus.y[order])
    return model


def accuracy_by_loss(model: WLTLSClassifier, corpus: corpora.Corpus) -> dict[str, float]:
    """Every edge learns every example whatever the loss, so one trained model serves them all."""
    original, accuracies = model.loss, {}
    for loss in LOSSES:
        model.loss = loss
        accuracies[loss] = scores.accuracy(model, corpus.X_test, corpus.y_test)
    model.loss = original
    return accuracies


def prune_by_steps(model: WLTLSClassifier, corpus: corpora.Corpus) -> list[dict[str, float]]:
    """Prune the model ever harder. The even test rows choose the threshold, and the odd ones evaluate it."""
    curve = []
    for threshold in THRESHOLDS:
        report = model.prune(threshold)
        right = model.predict_many(corpus.X_test) == corpus.y_test
        curve.append(
            {
                "threshold": threshold,
                "weights": report["weights_after"],
                "megabytes": report["bytes_after"] / 1e6,
                "validation": 100 * right[::2].mean(),
                "accuracy": 100 * right[1::2].mean(),
            }
        )
    return curve
