"""One example's answer as JSON data, for the command line and the server."""

import math
from collections.abc import Collection
from typing import Any


def json_label(label: Any) -> Any:
    """Return the label itself if JSON has a type for it, and otherwise its `str`."""
    is_plain = label is None or isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
    return label if is_plain else str(label)


def json_result(answer: Any, ranking: dict[Any, float], top_k: int | None, has_tags: bool) -> dict[str, Any]:
    """Return the answer as `label`, and as `labels` the `top_k` best of a ranking or else a tagger's chosen tags."""
    result = {"label": list(map(json_label, answer)) if has_tags else json_label(answer)}
    if top_k or has_tags:
        n = top_k or len(answer)
        result |= {"labels": list(map(json_label, ranking))[:n], "probabilities": list(ranking.values())[:n]}
    return result


def json_answer(
    model: Any, x: Any, top_k: int | None, precision: float | None, among: Collection[Any] | None, explain: bool
) -> dict[str, Any]:
    """Predict one example, and return its `json_result`, with an `explanation` if that is wanted."""
    answer = model.predict_one(x, precision=precision, among=among)
    has_tags = hasattr(model, "rank_one")
    n_best = top_k or (max(len(answer), 1) if has_tags else 1)
    rank = model.rank_one if has_tags else model.predict_proba_one
    ranking = rank(x, n_best, among=among) if top_k or (has_tags and answer) else {}
    result = json_result(answer, ranking, top_k, has_tags)
    if explain:
        explanation = model.explain_one(x, among=among)[:n_best]
        result["explanation"] = [entry | {"label": json_label(entry["label"])} for entry in explanation]
    return result


def json_threshold(model: Any, precision: float | None) -> dict[str, float | None]:
    """Return a `precision` with its `threshold` and `coverage`. The threshold is None if nothing would be answered."""
    threshold, coverage = (precision and model.threshold(precision)) or (math.inf, None)
    return {"precision": precision, "threshold": threshold if math.isfinite(threshold) else None, "coverage": coverage}


def whole_number_or_text(text: str, longest: int) -> int | str:
    """Return the integer if `text` is its canonical spelling in at most `longest` characters, and otherwise `text`."""
    is_number = len(text) <= longest and text.removeprefix("-").isdecimal() and str(int(text)) == text
    return int(text) if is_number else text
