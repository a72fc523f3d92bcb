"""Turns served answers into results for the record from which a precision's threshold comes."""

from collections.abc import Collection, Mapping
from typing import Any

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import Engine, Feedback
from .settings import real_number

Result = tuple[float, bool]  # An answer's probability, and whether it was right.

MIN_CALIBRATION_ROWS, PRECISION_MARGIN = 30, 1.28  # These must equal the core's constants for a threshold.
MIN_CHECK_RATE = 1e-6


def result_weight(check_rate: Any) -> float:
    if not MIN_CHECK_RATE <= real_number("check_rate", check_rate, 0, float("inf")) <= 1:
        raise ValueError(f"check_rate must be from {MIN_CHECK_RATE} to 1, not {check_rate}")
    return 1 / check_rate


def ranked(served: Any) -> list[tuple[Any, float]]:
    """Return the served labels and their probabilities, best first."""
    if not isinstance(served, Mapping):
        raise TypeError(
            f"served must be a dict from labels to probabilities, as the model gave it then, not {served!r:.80}"
        )
    pairs = []
    for label, probability in served.items():
        probability = probability[True] if isinstance(probability, Mapping) else probability  # As a tagger gives it.
        if real_number(f"the served probability of {label!r:.80}", probability, 0, float("inf")) > 1:
            raise ValueError(f"the served probability of {label!r:.80} must be at most 1, not {probability}")
        pairs.append((label, float(probability)))
    return sorted(pairs, key=lambda pair: -pair[1])


def ranked_if_current(engine: Engine, served: Any) -> list[tuple[Any, float]] | None:
    """Return the served answers that are still classes, or None if the best one has been renamed, merged or removed."""
    answers = ranked(served)
    if answers and not core.has_class(engine, answers[0][0]):
        return None
    return [answer for answer in answers if core.has_class(engine, answer[0])]


def results_of(answers: list[tuple[Any, float]], labels: Collection[Any], has_tags: bool) -> list[Result]:
    """Compare one example's answers with its labels. If a classifier gave none, it is right only on "none of these"."""
    results = [(probability, label in labels) for label, probability in answers]
    return results if has_tags else results[:1] or [(0.0, not labels)]


def for_labels(engine: Engine, labels: Collection[Any], served: Any, check_rate: Any) -> Feedback:
    """Describe an example whose true labels are these."""
    has_tags, answers = "tags" in engine.settings, None if served is None else ranked_if_current(engine, served)
    results = None if answers is None else results_of(answers, labels, has_tags)
    return Feedback(results, len(labels) if has_tags else 0, result_weight(check_rate))


def for_rejection(answer: Any, has_tags: bool, served: Any, check_rate: Any) -> Feedback:
    """Describe an example of which only one wrong label is known. That says nothing of other served answers."""
    results = None
    if served is not None:
        answers = ranked(served) if has_tags else ranked(served)[:1]
        results = [(probability, False) for label, probability in answers if label == answer]
    return Feedback(results, 0, result_weight(check_rate))
