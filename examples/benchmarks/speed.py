"""The microseconds that it takes to predict and then learn one row from Python, beside Vowpal Wabbit's trees."""

import collections
import time

import inputs
import numpy as np
import sets
import synthetic
import timing
import vowpal
from options import Options

from wltls_stream import WLTLSClassifier

MOST_ROWS = 30_000
MOST_VALUES = 2_000_000
ROWS_A_TURN = 2000
VOWPAL_BITS = 24
LATE, DELAY = "wltls_stream, late labels", 100


def beside_vowpal_wabbit(name: str, options: Options) -> dict[str, float]:
    task = sets.load(options.data, name)
    n_rows = (
        MOST_ROWS if task.is_raw else min(MOST_ROWS, MOST_VALUES * len(task.train) // inputs.n_values(task.train.X))
    )
    # Vowpal Wabbit is told the number of classes, so those of these rows are numbered without gaps.
    task = task.with_rows(task.train[:n_rows], task.test)
    rows, y = task.train, task.train.y
    X = inputs.dicts(rows.X) if task.kind == "features" else list(rows.X)
    lines = [f"| {inputs.words_of(x)}" for x in X] if task.is_raw else inputs.vowpal_lines(rows.X)
    columns = dict.fromkeys(["wltls_stream", LATE], None if task.kind == "features" else "auto")
    if task.is_raw:
        columns["wltls_stream, words"] = "words"

    def one_round() -> dict[str, float]:
        times: dict[str, float] = collections.defaultdict(float)
        models = {learner: WLTLSClassifier(columns=kind, seed=0) for learner, kind in columns.items()}
        bits = 18 if options.tiny else VOWPAL_BITS
        peers = [[vowpal.Stream(mode, task.n_classes, bits) for _ in range(2)] for mode in vowpal.TREES]
        for turn in (slice(start, start + ROWS_A_TURN) for start in range(0, len(y), ROWS_A_TURN)):
            for learner, model in models.items():
                times[learner] += timing.predict_then_learn(model, X[turn], y[turn], DELAY if learner == LATE else 0)
            for first, second in peers:
                times[f"{first.mode}, lines"] += first.on_lines(lines[turn], rows.labels[turn])
                times[f"{second.mode}, parsed"] += second.on_parsed_examples(lines[turn], rows.labels[turn])
        return {learner: 1e6 * total / len(y) for learner, total in times.items()}

    return timing.medians(one_round, options.rounds) | {"rows": len(y), "classes": task.n_classes}


def latency(options: Options) -> dict[str, float]:
    """Time each call, from an empty model through the growth of every table and two new slices of the trellis."""
    words, y = synthetic.stream(options.scaled(300_000), options.scaled(100_000), seed=1)
    examples = [(dict.fromkeys(row, 1.0), label) for row, label in zip(words.tolist(), y.tolist(), strict=True)]

    def one_round() -> dict[str, float]:
        model, clock, times = WLTLSClassifier(seed=0), time.perf_counter_ns, np.empty(len(examples))
        for row, (x, label) in enumerate(examples):
            start = clock()
            model.predict_one(x)
            model.learn_one(x, label)
            times[row] = (clock() - start) / 1000
        median, p99, longest = np.percentile(times, [50, 99, 100])
        return {"median": median, "p99": p99, "longest": longest, "classes": len(model.classes)}

    return timing.medians(one_round, options.rounds)
