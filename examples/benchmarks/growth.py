"""How accuracy, time and size change with the number of classes, and what a memory budget costs."""

import itertools
from typing import Any

import comparison
import inputs
import sets
import synthetic
import timing
import vowpal
from options import Options
from processes import in_new_process

from wltls_stream import WLTLSClassifier

REAL_SET = "geonames"
REAL_LEARNERS = ("wltls_stream", "Vowpal Wabbit", "napkinXC", "neighbours")
MOST_TEST_ROWS = 4000  # Nearest neighbours take tens of milliseconds to answer one.
CLASS_COUNTS = (1_000, 4_000, 16_000, 64_000, 250_000, 1_000_000)
LEAST_ROWS_LEARNED = 100_000
ROWS_TIMED = 10_000
BUDGET_SHARES = (1 / 2, 1 / 4, 1 / 8)


def on_real_classes(step: int, options: Options) -> dict[str, Any]:
    """Compare the learners on one class in `step` of the largest set."""
    train, test = sets.read(options.data, REAL_SET)
    task = sets.numbered("text", False, train, test).with_fewer_classes(min(step, 4) if options.tiny else step)
    return comparison.compare(task.with_rows(task.train, task.test.at_most(MOST_TEST_ROWS)), True, REAL_LEARNERS)


def time_at(n_classes: int, options: Options) -> dict[str, float]:
    """Both models have learned every class before the timing. Vowpal Wabbit has its fastest tree."""
    model, peer = WLTLSClassifier(seed=0), vowpal.Stream("log_multi", n_classes, 18 if options.tiny else 26)
    words, y = synthetic.stream(max(n_classes, options.scaled(LEAST_ROWS_LEARNED)), n_classes, in_turn=True)
    model.learn_many(synthetic.as_matrix(words), y)
    for line in vowpal.labelled(peer.mode, inputs.vowpal_lines(synthetic.as_matrix(words)), y[:, None].tolist()):
        peer.workspace.learn(line)
    seeds = itertools.count(1)

    def one_round() -> dict[str, float]:
        words, y = synthetic.stream(options.scaled(ROWS_TIMED), n_classes, next(seeds))
        rows, lines = [dict.fromkeys(x, 1.0) for x in words.tolist()], inputs.vowpal_lines(synthetic.as_matrix(words))
        return {
            "wltls_stream": 1e6 * timing.predict_then_learn(model, rows, y.tolist()) / len(y),
            "Vowpal Wabbit": 1e6 * peer.on_parsed_examples(lines, y[:, None].tolist()) / len(y),
        }

    return timing.medians(one_round, options.rounds) | {"classes": n_classes, "mib": model.stats()["bytes"] / 2**20}


def on_made_up_classes(options: Options) -> list[dict[str, float]]:
    return [in_new_process(time_at, options.scaled(count), options) for count in CLASS_COUNTS]


def under_budgets(name: str, options: Options) -> list[dict[str, float]]:
    """The first model has no budget, and the others have shares of its size in memory."""
    task = sets.load(options.data, name)

    def figures(max_size: float | None) -> dict[str, float]:
        model = WLTLSClassifier(columns="auto", max_size=max_size, seed=0)
        model.learn_many(task.train.for_wltls, task.train.y)
        return {"mib": model.stats()["bytes"] / 2**20, "accuracy": comparison.accuracy_of(model, task.test)}

    whole = figures(None)
    # A tiny model's classes alone would not fit in a share of its size.
    return [whole, *(figures(whole["mib"] * (1 if options.tiny else share)) for share in BUDGET_SHARES)]
