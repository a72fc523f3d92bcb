"""Give a cell the Python type of its column's kind."""

import ast
from collections.abc import Mapping, Set
from typing import Any

from .cells import fold, show, to_text
from .dates import to_date
from .numbers import means_no_number, to_number
from .vectors import to_vector

KINDS = ("text", "words", "category", "number", "date", "nested", "vector", "ignore")
_TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}


def parse_cell(kind: str, value: Any, decimal: str | None, date_order: str | None) -> Any:
    """Return the value as a model with `columns` takes it, or None if it is missing."""
    if kind == "number":
        return to_number(value, decimal)
    if kind == "vector":
        return to_vector(value)
    if kind == "nested":
        is_container = isinstance(value, list | tuple | Mapping | Set) or getattr(value, "ndim", 0) > 0
        return value if is_container else _nested(value)
    if kind in ("date", "boolean"):
        text = to_text(value).strip()
        if means_no_number(text):
            return None
        return to_date(text, date_order) if kind == "date" else _truth(text)
    return to_text(value) or None


def _nested(value: Any) -> Any:
    """A table's cell can spell a list or a dict, as pandas writes them."""
    if not (isinstance(value, str) and value[:1] + value[-1:] in ("[]", "{}")):
        return [value]
    try:
        return ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError(f"{show(value)} is not a list such as ['red', 'big']") from None


def _truth(text: str) -> bool:
    if fold(text) not in _TRUTHS:
        raise ValueError(f"{show(text)} is neither true nor false")
    return _TRUTHS[fold(text)]
