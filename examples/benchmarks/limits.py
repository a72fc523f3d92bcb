"""What a budget costs and returns, and the longest calls of a large model. Each runs in a new process, on Linux."""

import gc
import random
import time

import footprint
import raw_input
import timing

from wltls_stream import WLTLSClassifier


def endless_keys(n_rows: int, max_size: float | None) -> dict[str, float]:
    """Each row has four of its class's forty words, and ten keys that never come again."""
    gc.disable()  # Its pauses are not the model's.
    model, rng = WLTLSClassifier(seed=0, max_size=max_size), random.Random(0)
    before, total, longest = footprint.resident_bytes(), 0.0, 0.0
    for row in range(n_rows):
        y = rng.randrange(500)
        x = {f"w{y}_{rng.randrange(40)}": 1 for _ in range(4)} | {f"k{10 * row + i}": 1 for i in range(10)}
        seconds = timing.seconds(model.learn_one, x, y)
        total, longest = total + seconds, max(longest, seconds)
    return model.stats() | {
        "microseconds": 1e6 * total / n_rows,
        "longest_ms": 1e3 * longest,
        "mib": (footprint.resident_bytes() - before) / 2**20,
        "removal_ms": 1e3 * timing.seconds(model.remove_class, y),
    }


def with_endless_keys(options) -> dict:
    n_rows = options.scaled(400_000)
    return {str(size): footprint.in_new_process(endless_keys, n_rows, size) for size in (None, 64)}


def cut_in_this_process(train, test) -> list[dict]:
    model, before, figures = WLTLSClassifier(columns="auto", seed=0), footprint.resident_bytes(), []
    model.learn_many(*train)
    full = model.stats()["bytes"] / 2**20
    for share in (1, 0.5, 0.25):
        start = time.perf_counter()
        model.max_size = full * share
        seconds, growth = time.perf_counter() - start, (footprint.resident_bytes() - before) / 2**20
        right = raw_input.percent_right(model.predict_many(test[0]), test[1])
        figures.append({"max_size": full * share, "seconds": seconds, "mib": growth, "accuracy": right})
    return figures


def cut(name: str, options) -> list[dict]:
    """`max_size` is lowered on a trained model."""
    parts = (raw_input.rows_of(options, name, part) for part in ("train", "test"))
    return footprint.in_new_process(cut_in_this_process, *parts)
