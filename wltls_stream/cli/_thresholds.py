"""What the commands say about the threshold for a precision."""

from .._estimator.json_output import json_threshold
from ._model_file import Model
from ._output import percent, print_table

USUAL_PRECISIONS = (0.8, 0.9, 0.95, 0.99)


def print_thresholds(model: Model) -> None:
    """Print the threshold for the model's own precision, or if it has none, for the usual ones."""
    rows = [("precision", "threshold", "recall" if hasattr(model, "rank_one") else "coverage")]
    for precision in [model.precision] if model.precision else USUAL_PRECISIONS:
        found = json_threshold(model, precision)
        missing = "too few results" if found["coverage"] is None else "out of reach"
        threshold = missing if found["threshold"] is None else f"{found['threshold']:.4f}"
        rows.append((share(precision), threshold, percent(found["coverage"] or 0)))
    print_table(rows, ">>>")


def share(precision: float) -> str:
    return f"{100 * precision:.10g}%"


def why_no_answers(model: Model, precision: float) -> str | None:
    """Return why no row can get an answer at that precision, or None if some can."""
    found = model.threshold(precision)
    if found is None:
        return f"No row gets an answer: the model has too few results yet to promise a precision of {precision}"
    if found[1] == 0:
        return (
            f"No row gets an answer: the model's recent results are too few or too poor for a precision of {precision}"
        )
    return None
