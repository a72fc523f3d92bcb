"""The kind of each column, saved with a model."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from typing import Any

from .cells import Features, column_name, fold, show, to_text
from .nested import flatten
from .numbers import to_number
from .tokens import count_tokens

VERSION = 1
FORMATS = ("csv", "jsonl", "libsvm", "fasttext")
KINDS = ("text", "number", "category", "nested", "ignore")
MAX_SPREADS = 5.0  # an outlier must not drown the rest of a row that is scaled to unit length


@dataclass(frozen=True)
class Recipe:
    """How columns became features. A reader infers one, and it is saved with the model.

    Call it on a raw row to get that row's features. Names match in any letter case and spacing. A column that the row
    lacks is empty, and one that the recipe lacks is left out. A cell that does not fit its column is a `ValueError`.

    Parameters
    ----------
    label
        The label's column.
    columns
        The kind of each other column. `text` gives token counts, prefixed with the column if there are several.
        `category` gives `column=value`. `number` gives `#column`, and `column#bin` if it has cuts. `nested` gives the
        numbers and strings inside JSON lists and objects. `ignore` gives nothing.
    scales
        `[centre, spread, *cuts]` for number columns. The feature is `(value - centre) / spread`, within ±5, so units
        do not matter. Its bin between the cuts weighs as much as a word. Without a scale the value is left as it is.
    decimal
        The decimal mark that settles strings such as `1,234`, or None if no file showed it.
    format
        The format that was learned from. A `libsvm` recipe has no columns: its rows map indices to numbers.
    idf
        Whether the features are counts, which a model learns best with `idf=True`.

    Examples
    --------
    >>> recipe = Recipe("aisle", {"name": "text", "brand": "category", "price": "number"}, {"price": [2.0, 4.0, 3.0]})
    >>> recipe({"Name": "Tea, green tea", "Brand": "Acme", "Price": "4,00"})
    {'brand=acme': 1, 'tea': 2, 'green': 1, '#price': 0.5, 'price#1': 1}
    >>> Recipe.from_json(recipe.to_json()) == recipe
    True
    """

    label: str
    columns: dict[str, str]
    scales: dict[str, list[float]] = field(default_factory=dict)
    decimal: str | None = None
    format: str = "csv"
    idf: bool = True

    def __post_init__(self) -> None:
        if self.format not in FORMATS or self.decimal not in (".", ",", None) or not isinstance(self.idf, bool):
            raise ValueError("the recipe has an unknown format, decimal mark or idf setting")
        if not isinstance(self.columns, dict) or not isinstance(self.scales, dict):
            raise ValueError("the recipe's columns and scales must be dicts")
        for name in (self.label, *self.columns):
            if not isinstance(name, str) or not name or name != column_name(name):
                raise ValueError(f"the recipe's column {show(name)} must be a name in lower case, with single spaces")
        for name, kind in self.columns.items():
            if kind not in KINDS:
                raise ValueError(f"column {show(name)} cannot be {show(kind)}; the kinds are {', '.join(KINDS)}")
        if self.label in self.columns:
            raise ValueError(f"column {show(self.label)} cannot be both the label and a feature")
        if self.columns if self.format == "libsvm" else not self.used:
            raise ValueError("a recipe needs a column to learn from, unless it is for LIBSVM, which has no columns")
        for name, scale in self.scales.items():
            finite = isinstance(scale, list) and all(isinstance(v, float) and isfinite(v) for v in scale)
            ordered = finite and len(scale) >= 2 and scale[1] > 0 and scale[2:] == sorted(scale[2:])
            if not ordered or self.columns.get(name) != "number":
                raise ValueError(f"the recipe's scale for {show(name)} is impossible")
        object.__setattr__(self, "columns", dict(sorted(self.columns.items())))
        object.__setattr__(self, "scales", {name: list(scale) for name, scale in sorted(self.scales.items())})

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe.from_json, (self.to_json(),)  # leaves out the caches, so that use does not change a pickle

    @cached_property
    def used(self) -> dict[str, str]:
        """The columns that give features."""
        return {name: kind for name, kind in sorted(self.columns.items()) if kind != "ignore"}

    @cached_property
    def _prefixes_tokens(self) -> bool:
        return list(self.columns.values()).count("text") > 1

    def to_json(self) -> dict[str, Any]:
        """Return the recipe as plain JSON data."""
        scales = {name: list(scale) for name, scale in self.scales.items()}
        settings = {"decimal": self.decimal, "format": self.format, "idf": self.idf}
        return {"version": VERSION, "label": self.label, "columns": dict(self.columns), "scales": scales, **settings}

    @classmethod
    def from_json(cls, data: Any) -> Recipe:
        """Return the recipe that `to_json` gave `data` for, or raise `ValueError`."""
        if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] != VERSION:
            raise ValueError(f"this is not a recipe of version {VERSION}")
        fields = {key: value for key, value in data.items() if key != "version"}
        if fields.keys() != cls.__dataclass_fields__.keys():
            raise ValueError(f"a recipe has the fields version, {', '.join(cls.__dataclass_fields__)}")
        return cls(**fields)

    def __call__(self, row: Mapping[Any, Any]) -> Features:
        if self.format == "libsvm":
            numbers = {
                int(k) if isinstance(k, str) and k.isdecimal() else k: to_number(v, None) for k, v in row.items()
            }
            return {index: number for index, number in numbers.items() if number is not None}
        cells = {column_name(str(key)): value for key, value in row.items()}
        if len(cells) < len(row):
            raise ValueError("two of the row's keys differ only in letter case or spacing")
        if cells and self.label not in cells and cells.keys().isdisjoint(self.columns):
            raise ValueError(f"the row has none of the model's columns, {show(list(self.used))}")
        return self._encode(cells, self.decimal)

    def _encode(self, cells: Mapping[str, Any], decimal: str | None) -> Features:
        features: Features = {}
        for name, kind in self.used.items():
            if (value := cells.get(name)) is None:
                continue
            try:
                if kind == "text":
                    counts = count_tokens(to_text(value))
                    features |= {f"{name}:{t}": n for t, n in counts.items()} if self._prefixes_tokens else counts
                elif kind == "category":
                    if category := fold(to_text(value)):
                        features[f"{name}={category}"] = 1
                elif kind == "nested":
                    flatten(name, value, features)
                elif (number := to_number(value, decimal)) is not None:
                    self._add_number(name, number, features)
            except ValueError as error:
                raise ValueError(f"{kind} column {show(name)}: {error}") from None
        return features

    def _add_number(self, name: str, number: float, features: Features) -> None:
        scale = self.scales.get(name)
        value = max(-MAX_SPREADS, min((number - scale[0]) / scale[1], MAX_SPREADS)) if scale else number
        if value:
            features[f"#{name}"] = value
        if scale and len(scale) > 2:
            features[f"{name}#{bisect_right(scale, number, 2) - 2}"] = 1
