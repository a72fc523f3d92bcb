"""scikit-learn's `load_svmlight_file` makes a file's index 1 the column 0, so a model of its matrix is off by one."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ._inputs import Inputs, Pair
from ._model_file import Model

ROWS_LOOKED_AT = 200
CAUSE = (
    "the model fits these rows far better with each index one lower, as scikit-learn's load_svmlight_file reads them;"
    " give --shift-indices to read them so, or --no-shift-indices"
)


def lowered(x: dict[int, float]) -> dict[int, float]:
    return {index - 1: value for index, value in x.items()}


def shifted(rows: Iterator[Pair], inputs: Inputs) -> Iterator[Pair]:
    for x, y in rows:
        if not (inputs.recipe and inputs.recipe.format == "libsvm") or 0 in x:
            raise inputs.fault("--shift-indices is for LIBSVM rows whose indices start at 1")
        yield lowered(x), y


def checked_for_a_shift(rows: Iterator[Pair], model: Model, inputs: Inputs) -> Iterator[Pair]:
    """It compares the first rows as they pass, so that a pipe is not kept waiting."""
    n_rows = wins = losses = 0
    for x, y in islice(rows, ROWS_LOOKED_AT):
        if not (inputs.recipe and inputs.recipe.format == "libsvm") or 0 in x:
            wins = 0
            yield x, y
            break
        lead = _fit(model, lowered(x), y) - _fit(model, x, y)
        n_rows, wins, losses = n_rows + 1, wins + (lead > 0.5), losses + (lead < -0.5)
        if wins - losses > 4 * math.sqrt(wins + losses):
            raise inputs.fault(CAUSE)
        yield x, y
    if wins - losses > max(n_rows / 2, 5):
        raise inputs.fault(CAUSE)
    if wins - losses > n_rows / 2:
        inputs.tell(f"Note: {CAUSE}")
    yield from rows


def _fit(model: Any, x: dict[int, float], y: Any) -> float:
    """The log-odds of the row's label, or without one, of the best class."""
    chances = getattr(model, "rank_one", model.predict_proba_one)(x, 32)
    labels = chances if y is None else y if isinstance(y, list) else [y]
    p = min(max([1e-6, *(chances.get(label, 0.0) for label in labels)]), 1 - 1e-6)
    return math.log(p / (1 - p))
