"""Choosing the paper's pruning threshold from validation examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.bindings.engine.engine import Engine
from .._core.bindings.inputs.inputs import parse_tags
from .engine_factory import restored, state_of

BISECTION_STEPS = 10  # Each step costs a validation pass. Ten find the threshold to a thousandth of the weights.
Examples = Sequence[tuple[Any, Any]]


def count_correct(engine: Engine, examples: Examples) -> int:
    if "tags" in engine.settings:
        return sum(engine.predict_one(x, 0) in parse_tags(y) for x, y in examples)
    return sum(bool(engine.predict_one(x, 0) == y) for x, y in examples)


def largest_threshold(engine: Engine, examples: Examples, max_loss: float) -> tuple[float, dict[str, float]]:
    """Bisect on pruned copies for the largest threshold that costs at most `max_loss`. Return it and the accuracies."""
    state = state_of(engine)
    magnitudes = np.sort(np.abs(state.array("weight_means")))
    before = after = count_correct(restored(state.stored()), examples)
    if before == 0:
        raise ValueError("the model gets no validation example right, so they cannot show what pruning costs")
    threshold, passed, failed = 0.0, -1, len(magnitudes)
    for _ in range(BISECTION_STEPS):
        if failed - passed < 2:
            break
        middle = (passed + failed) // 2
        trial = restored(state.stored())
        trial.prune(magnitudes[middle])
        correct = count_correct(trial, examples)
        if before - correct <= max_loss * len(examples):
            threshold, passed, after = float(magnitudes[middle]), middle, correct
        else:
            failed = middle
    return threshold, {"accuracy_before": before / len(examples), "accuracy_after": after / len(examples)}
