"""The recipe of version 2, which only gives a file's cells their types. The model itself makes the features."""

import ast
from collections.abc import Mapping, Set
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

from .cells import fold, show, to_text
from .dates import to_date
from .numbers import means_no_number, to_number
from .recipe import Recipe
from .vectors import to_vector

KINDS = ("text", "words", "category", "number", "date", "nested", "vector", "ignore")
_TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}


@dataclass(frozen=True)
class RawRecipe(Recipe):
    """Call it on a row to get the record that a model with `columns` takes. It has no use for `scales` or `idf`.

    The columns of a `libsvm` recipe are the indices that are 0 where a row leaves them out.

    Examples
    --------
    >>> RawRecipe("aisle", {"name": "text", "price": "number"})({"Name": "Green tea", "Price": "4,00", "Shelf": 7})
    {'name': 'Green tea', 'price': 4.0}
    >>> RawRecipe("aisle", {"tags": "nested"})({"tags": "['red', 'big']"})
    {'tags': ['red', 'big']}
    """

    version: ClassVar[int] = 2
    kinds: ClassVar[tuple[str, ...]] = (*KINDS, "boolean")  # A model from Python can have columns of booleans.

    @classmethod
    def like(cls, recipe: Recipe) -> Self:
        return cls(scales={}, **{one.name: getattr(recipe, one.name) for one in fields(recipe) if one.name != "scales"})

    @cached_property
    def zeros(self) -> dict[int, float]:
        return dict.fromkeys(sorted(map(int, self.columns)), 0.0) if self.format == "libsvm" else {}

    def _check_columns(self) -> None:
        if not self.used or (self.format == "libsvm" and not all(map(str.isdecimal, self.columns))):
            raise ValueError("a recipe needs a column to learn from, and those of LIBSVM are whole numbers")

    def encode_text(self, text: str) -> dict[Any, Any]:
        return dict.fromkeys(self.used, text) if text else {}

    def _blank(self) -> dict[Any, Any]:
        return {}

    def _add(self, name: str, kind: str, value: Any, decimal: str | None, features: dict[Any, Any]) -> None:
        if kind == "number":
            value = to_number(value, decimal)
        elif kind == "vector":
            value = to_vector(value)
        elif kind == "nested":
            is_container = isinstance(value, list | tuple | Mapping | Set) or getattr(value, "ndim", 0) > 0
            value = value if is_container else _nested(value)
        elif kind in ("date", "boolean"):
            text = to_text(value).strip()
            if means_no_number(text):
                return
            value = to_date(text, self.date_order) if kind == "date" else _truth(text)
        else:
            value = to_text(value) or None
        if value is not None:
            features[name] = value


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
