"""Give a cell the Python type of its column's kind."""

import ast
from collections.abc import Mapping, Set
from typing import Any

from .cells import fold, quote, to_text
from .dates import to_date
from .numbers import is_missing_marker, to_number
from .vectors import to_vector

KINDS = ("text", "words", "category", "number", "date", "nested", "vector", "ignore")
_BOOLEANS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}


def parse_cell(kind: str, value: Any, decimal: str | None, date_order: str | None) -> Any:
    """Return the value as a model with `columns` takes it, or None if it is missing."""
    if kind == "number":
        return to_number(value, decimal)
    if kind == "vector":
        return to_vector(value)
    if kind == "nested":
        is_container = isinstance(value, list | tuple | Mapping | Set) or getattr(value, "ndim", 0) > 0
        return value if is_container else _to_container(value)
    if kind in ("date", "boolean"):
        text = to_text(value).strip()
        if is_missing_marker(text):
            return None
        return to_date(text, date_order) if kind == "date" else _to_boolean(text)
    return to_text(value) or None


def _to_container(value: Any) -> Any:
    """Parse a cell that holds a list or a dict as pandas writes them. Any other value becomes a list of one."""
    if not (isinstance(value, str) and value[:1] + value[-1:] in ("[]", "{}")):
        return [value]
    try:
        return ast.literal_eval(value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError(f"{quote(value)} is not a list such as ['red', 'big']") from None


def _to_boolean(text: str) -> bool:
    if fold(text) not in _BOOLEANS:
        raise ValueError(f"{quote(text)} is neither true nor false")
    return _BOOLEANS[fold(text)]
