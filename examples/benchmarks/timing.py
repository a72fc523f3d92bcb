"""Timing loops that several benchmarks share."""

import gc
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from wltls_stream import WLTLSClassifier


def predict_then_learn(model: WLTLSClassifier, X: Sequence[Any], y: Sequence[Any], delay: int = 0) -> float:
    """With a delay, a row is learned that many rows after it was predicted, so the prediction's work is not reused."""
    predict, learn, asked = model.predict_one, model.learn_one, [*X[delay:], *X[:delay]]
    start = time.perf_counter()
    for question, x, label in zip(asked, X, y, strict=True):
        predict(question)
        learn(x, label)
    return time.perf_counter() - start


def seconds(job: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def medians(one_round: Callable[[], dict[str, float]], n_rounds: int) -> dict[str, float]:
    """Each round times every learner, so that a slow spell of the machine falls on all alike."""
    rounds = []
    for _ in range(n_rounds):
        gc.collect()
        gc.disable()
        try:
            rounds.append(one_round())
        finally:
            gc.enable()
    return {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
