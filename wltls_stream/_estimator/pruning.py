"""Choosing the paper's pruning threshold from validation examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.python.engine import Engine
from .._core.python.tag_sets import tags_of
from .engines import restored, state_of

STEPS = 10  # Of bisection over the weights' quantiles: it finds the threshold to a thousandth of the weights.


def correct_answers(engine: Engine, examples: Sequence[tuple[Any, Any]]) -> int:
    if "tags" in engine.settings:
        return sum(engine.predict_one(x) in tags_of(y) for x, y in examples)
    return sum(bool(engine.predict_one(x) == y) for x, y in examples)


def largest_threshold(
    engine: Engine, examples: Sequence[tuple[Any, Any]], max_loss: float
) -> tuple[float, float, float]:
    """Return the threshold, and the accuracy before and after. Each trial prunes a copy."""
    state = state_of(engine)
    sizes = np.sort(np.abs(state.array("weight_means")))
    before = after = correct_answers(restored(state.stored()), examples)
    if before == 0:
        raise ValueError("the model gets no validation example right, so they cannot show what pruning costs")
    threshold, passed, failed = 0.0, -1, len(sizes)
    for _ in range(STEPS):
        if failed - passed < 2:
            break
        middle = (passed + failed) // 2
        trial = restored(state.stored())
        trial.prune(sizes[middle])
        correct = correct_answers(trial, examples)
        if before - correct <= max_loss * len(examples):
            threshold, passed, after = float(sizes[middle]), middle, correct
        else:
            failed = middle
    return threshold, before / len(examples), after / len(examples)
