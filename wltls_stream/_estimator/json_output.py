"""One example's answer as JSON data, for the command line and the server."""

import math
from collections.abc import Collection
from typing import Any


def json_label(label: Any) -> Any:
    """Return the label itself if JSON has a type for it, and otherwise its `str`."""
    is_plain = label is None or isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
    return label if is_plain else str(label)


def json_answer(
    model: Any, x: Any, top_k: int | None, precision: float | None, among: Collection[Any] | None, explain: bool
) -> dict[str, Any]:
    """Return `predict_one`'s answer as `label`, and as `labels` the `top_k` best or else a tagger's chosen tags."""
    answer = model.predict_one(x, precision=precision, among=among)
    if hasattr(model, "rank_one"):
        ranking = model.rank_one(x, top_k or max(len(answer), 1), among=among) if top_k or answer else {}
        result, n_explained = {"label": list(map(json_label, answer))}, top_k or max(len(answer), 1)
    else:
        ranking = model.predict_proba_one(x, top_k, among=among) if top_k else None
        result, n_explained = {"label": json_label(answer)}, top_k or 1
    if ranking is not None:
        result |= {"labels": list(map(json_label, ranking)), "probabilities": list(ranking.values())}
    if explain:
        explanation = model.explain_one(x, among=among)[:n_explained]
        result["explanation"] = [entry | {"label": json_label(entry["label"])} for entry in explanation]
    return result


def whole_number_or_text(text: str, longest: int) -> int | str:
    """Return the integer if `text` is its canonical spelling in at most `longest` characters, and otherwise `text`."""
    is_number = len(text) <= longest and text.removeprefix("-").isdecimal() and str(int(text)) == text
    return int(text) if is_number else text
