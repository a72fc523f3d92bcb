"""scikit-learn's `load_svmlight_file` makes a file's index 1 the column 0, so a model of its matrix is off by one."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ._inputs import Inputs, Pair
from ._model_file import Model

ROWS_CHECKED = 200  # Each checked row costs two predictions. More rows would detect a weaker preference.
SHIFT_ADVICE = (
    "the model fits these rows far better with each index one lower, as scikit-learn's load_svmlight_file reads them;"
    " give --shift-indices to read them so, or --no-shift-indices"
)


def _lower_indices(x: dict[int, float]) -> dict[int, float]:
    return {index - 1: value for index, value in x.items()}


def shift_rows(rows: Iterator[Pair], inputs: Inputs) -> Iterator[Pair]:
    for x, y in rows:
        if not (inputs.recipe and inputs.recipe.format == "libsvm") or 0 in x:
            raise inputs.row_error("--shift-indices is for LIBSVM rows whose indices start at 1")
        yield _lower_indices(x), y


def check_index_base(rows: Iterator[Pair], model: Model, inputs: Inputs) -> Iterator[Pair]:
    """Yield the rows as they come, and raise an error if the model scores the first ones better with lower indices."""
    n_rows = wins = losses = 0
    for x, y in islice(rows, ROWS_CHECKED):
        if not (inputs.recipe and inputs.recipe.format == "libsvm") or 0 in x:
            wins = 0  # An index 0 shows that the file needs no shift.
            yield x, y
            break
        gain = _log_odds(model, _lower_indices(x), y) - _log_odds(model, x, y)
        n_rows, wins, losses = n_rows + 1, wins + (gain > 0.5), losses + (gain < -0.5)
        if wins - losses > 4 * math.sqrt(wins + losses):  # This is a sign test at four standard deviations.
            raise inputs.row_error(SHIFT_ADVICE)
        yield x, y
        inputs.catch_up()  # A model that is learning must score the next row with this one learned.
    if wins - losses > max(n_rows / 2, 5):
        raise inputs.row_error(SHIFT_ADVICE)
    if wins - losses > n_rows / 2:
        inputs.log(f"Note: {SHIFT_ADVICE}")
    yield from rows


def _log_odds(model: Any, x: dict[int, float], y: Any) -> float:
    """Return the log-odds of the row's label, or of the best class if it has no label."""
    probabilities = getattr(model, "rank_one", model.predict_proba_one)(x, 32)
    labels = probabilities if y is None else y if isinstance(y, list) else [y]
    p = min(max([1e-6, *(probabilities.get(label, 0.0) for label in labels)]), 1 - 1e-6)
    return math.log(p / (1 - p))
