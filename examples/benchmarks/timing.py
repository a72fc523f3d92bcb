"""Timing loops that several benchmarks share."""

import gc
import statistics
import time
from collections.abc import Callable


def test_then_train(model, predicted: list[dict], learned: list[dict], y: list) -> float:
    predict, learn = model.predict_one, model.learn_one
    start = time.perf_counter()
    for shown, x, label in zip(predicted, learned, y, strict=True):
        predict(shown)
        learn(x, label)
    return time.perf_counter() - start


def seconds(job: Callable[..., object], *arguments, **options) -> float:
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def medians(one_round: Callable[[], dict[str, float]], repeats: int) -> dict[str, float]:
    """Each round times every contestant, so that a slow spell of the machine falls on all alike."""
    rounds = []
    for _ in range(repeats):
        gc.collect()
        gc.disable()
        try:
            rounds.append(one_round())
        finally:
            gc.enable()
    return {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
