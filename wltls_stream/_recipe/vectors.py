"""Parse cells that hold vectors."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from .._core.bindings.values import SHORTEST_VECTOR_LIST, as_numbers
from .cells import quote
from .numbers import is_missing_marker

_TYPE_NAME = re.compile(r"(?:np\.)?(?:float|u?int)\d+\(([^()]*)\)|^(?:np\.)?(?:array|tensor)(?=\()|,\s*dtype=[\w.]+")
_NUMBERS = re.compile(r"(?:[-+.\d]|nan)[-+.,;\d\seEnaif]*")


def _split_numbers(text: str) -> list[str]:
    """Split a list as Python, NumPy, JSON or Postgres writes it, or a bare one. Any other text gives an empty list."""
    text = _TYPE_NAME.sub(r"\1", text.strip())
    while text[:1] + text[-1:] in ("[]", "()", "{}"):
        text = text[1:-1].strip()
    if not _NUMBERS.fullmatch(text):
        return []
    if ";" in text:
        return text.replace(",", ".").split(";")
    return text.removesuffix(",").split("," if "," in text else None)


def is_spelled_vector(text: str) -> bool:
    """Whether a text is a vector. With no square brackets it must be long, or it may be an amount, a date or codes."""
    pieces, opening = _split_numbers(text), text.lstrip()[:1]
    if opening == "[":
        return bool(pieces)
    has_brackets_or_fractions = opening not in "+-0123456789" or any("." in piece for piece in pieces)
    return (
        len(pieces) >= SHORTEST_VECTOR_LIST
        and has_brackets_or_fractions
        and all(piece.count(".") < 2 for piece in pieces)
    )


def to_vector(value: Any) -> np.ndarray | None:
    """Return a list, an array or a text of numbers as an array, or None if the value is missing."""
    if (found := as_numbers(value)) is not None:
        return np.asarray(found[0])
    if isinstance(value, list | str | float) and (str(value) in ("[]", "{}") or is_missing_marker(str(value).strip())):
        return None
    pieces = _split_numbers(value) if isinstance(value, str) else value
    if isinstance(pieces, list) and pieces and all(isinstance(piece, str) for piece in pieces):
        if "..." in map(str.strip, pieces):
            raise ValueError(f"{quote(value)} was cut short when it was saved; save it as a list")
        with suppress(ValueError):
            return np.array(pieces, np.float64)
    raise ValueError(f"{quote(value)} is not a list of numbers such as [0.25, -1.5]")
