"""The kind of each column, and the finished features that version 1 makes of them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import isfinite
from typing import Any, ClassVar

from .cells import Features, FinishedFeatures, column_name, fold, show, to_text
from .dates import DATE_ORDERS
from .nested import flatten
from .numbers import to_number
from .tokens import count_tokens

FORMATS = ("csv", "jsonl", "libsvm", "fasttext", "npz", "parquet", "arrow", "vw")
OPTIONAL_FIELDS = ("tag_separator", "weight", "date_order")  # They are saved only if they are set.
MAX_SPREADS = 5.0  # an outlier must not drown the rest of a row that is scaled to unit length


@dataclass(frozen=True)
class Recipe:
    """How columns become finished features. A reader infers one, and older models of the command line hold one.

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
        The format that was learned from. A `libsvm` or `vw` recipe has no columns: its rows map features to numbers.
    idf
        Whether the features are counts, which a model learns best with `idf=True`.
    tag_separator
        What stood between the tags in a cell, if anything did.
    weight
        The column of the rows' weights, if there was one.
    date_order
        `"dmy"` or `"mdy"`, to settle dates such as `01/03/2026`, or None if no file showed it.

    Examples
    --------
    >>> recipe = Recipe("aisle", {"name": "text", "brand": "category", "price": "number"}, {"price": [2.0, 4.0, 3.0]})
    >>> recipe({"Name": "Tea, green tea", "Brand": "Acme", "Price": "4,00"})
    {'brand=acme': 1, 'tea': 2, 'green': 1, '#price': 0.5, 'price#1': 1}
    >>> Recipe.from_json(recipe.to_json()) == recipe
    True
    """

    version: ClassVar[int] = 1
    kinds: ClassVar[tuple[str, ...]] = ("text", "number", "category", "nested", "ignore")

    label: str
    columns: dict[str, str]
    scales: dict[str, list[float]] = field(default_factory=dict)
    decimal: str | None = None
    format: str = "csv"
    idf: bool = True
    tag_separator: str | None = None
    weight: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.format not in FORMATS or self.decimal not in (".", ",", None) or not isinstance(self.idf, bool):
            raise ValueError("the recipe has an unknown format, decimal mark or idf setting")
        if not (self.tag_separator is None or (isinstance(self.tag_separator, str) and self.tag_separator)):
            raise ValueError("the tag separator must be one or more characters")
        if self.date_order not in (None, *DATE_ORDERS) or not isinstance(self.weight, str | None):
            raise ValueError("the recipe has an unknown order of dates or column of weights")
        if not isinstance(self.columns, dict) or not isinstance(self.scales, dict):
            raise ValueError("the recipe's columns and scales must be dicts")
        for name in (self.label, *self.columns):
            if not isinstance(name, str) or not name or name != column_name(name):
                raise ValueError(f"the recipe's column {show(name)} must be a name in lower case, with single spaces")
        for name, kind in self.columns.items():
            if kind not in self.kinds:
                raise ValueError(f"column {show(name)} cannot be {show(kind)}; the kinds are {', '.join(self.kinds)}")
        if self.label in self.columns:
            raise ValueError(f"column {show(self.label)} cannot be both the label and a feature")
        self._check_columns()
        for name, scale in self.scales.items():
            finite = isinstance(scale, list) and all(isinstance(v, float) and isfinite(v) for v in scale)
            ordered = finite and len(scale) >= 2 and scale[1] > 0 and scale[2:] == sorted(scale[2:])
            if not ordered or self.columns.get(name) != "number":
                raise ValueError(f"the recipe's scale for {show(name)} is impossible")
        object.__setattr__(self, "columns", dict(sorted(self.columns.items())))
        object.__setattr__(self, "scales", {name: list(scale) for name, scale in sorted(self.scales.items())})

    def _check_columns(self) -> None:
        if not self.used if self.has_columns else self.columns:
            raise ValueError("a recipe needs a column to learn from, unless its format has no columns")

    @property
    def has_columns(self) -> bool:
        return self.format not in ("libsvm", "vw")

    @cached_property
    def spellings(self) -> dict[Any, str]:
        """How each label that is a number was first spelled, in the files that were read with this recipe."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe.from_json, (self.to_json(),)  # leaves out the caches, so that use does not change a pickle

    @cached_property
    def used(self) -> dict[str, str]:
        """The columns that give features."""
        return {name: kind for name, kind in sorted(self.columns.items()) if kind != "ignore"}

    @cached_property
    def zeros(self) -> dict[int, float]:
        """What a LIBSVM row has before its own values."""
        return {}

    @cached_property
    def _prefixes_tokens(self) -> bool:
        return list(self.columns.values()).count("text") > 1

    def to_json(self) -> dict[str, Any]:
        """Return the recipe as plain JSON data."""
        scales = {name: list(scale) for name, scale in self.scales.items()}
        settings = {"decimal": self.decimal, "format": self.format, "idf": self.idf}
        settings |= {name: getattr(self, name) for name in OPTIONAL_FIELDS if getattr(self, name)}
        return {
            "version": self.version,
            "label": self.label,
            "columns": dict(self.columns),
            "scales": scales,
        } | settings

    @classmethod
    def from_json(cls, data: Any) -> Recipe:
        """Return the recipe that `to_json` gave `data` for, or raise `ValueError`."""
        from .raw import RawRecipe

        versions = {kind.version: kind for kind in (Recipe, RawRecipe)}
        if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] not in versions:
            raise ValueError("this is not a recipe of version 1 or 2")
        names = [field.name for field in fields(cls) if field.name not in OPTIONAL_FIELDS or field.name in data]
        if data.keys() != {"version", *names}:
            raise ValueError(f"a recipe has the fields version, {', '.join(names)}")
        return versions[data["version"]](**{name: data[name] for name in names})

    def __call__(self, row: Mapping[Any, Any] | str) -> dict[Any, Any]:
        if isinstance(row, str) and len(texts := self._columns_of("text", "words")) == 1:
            row = {texts[0]: row}
        elif not (isinstance(row, str) or hasattr(row, "items")) and len(vectors := self._columns_of("vector")) == 1:
            row = {vectors[0]: row}
        if isinstance(row, str) or not hasattr(row, "items"):
            wanted = f"the columns {show(list(self.used))}" if self.used else "indices and their values"
            raise TypeError(f"x must be a dict of {wanted}, not a {type(row).__name__}")
        if self.format == "vw":
            return {key: number for key, value in row.items() if (number := to_number(value, None)) is not None}
        if self.format == "libsvm":
            numbers = {
                int(k) if isinstance(k, str) and k.isdecimal() else k: to_number(v, None) for k, v in row.items()
            }
            return self.zeros | {index: number for index, number in numbers.items() if number is not None}
        cells = {column_name(str(key)): value for key, value in row.items()}
        if len(cells) < len(row):
            raise ValueError("two of the row's keys differ only in letter case or spacing")
        if isinstance(row, FinishedFeatures) or self._are_features(cells):
            raise ValueError("x holds finished features, but the model takes raw rows; use Reader(..., raw=True)")
        if cells.keys() - {self.label} and cells.keys().isdisjoint(self.columns):
            raise ValueError(f"the row has none of the model's columns, {show(list(self.used))}")
        return self.encode(cells, self.decimal)

    def encode(self, cells: Mapping[str, Any], decimal: str | None) -> dict[Any, Any]:
        """The same as a call, for cells whose names are folded already."""
        encoded = self._blank()
        for name, kind in self.used.items():
            if (value := cells.get(name)) is not None:
                try:
                    self._add(name, kind, value, decimal, encoded)
                except ValueError as error:
                    raise ValueError(f"{kind} column {show(name)}: {error}") from None
        return encoded

    def encode_text(self, text: str) -> dict[Any, Any]:
        """The same again, and quicker, for a recipe that `is_one_text`."""
        return FinishedFeatures(count_tokens(text))

    @property
    def is_one_text(self) -> bool:
        return list(self.used.values()) in (["text"], ["words"])

    def _columns_of(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.used.items() if kind in kinds]

    def _are_features(self, cells: dict[str, Any]) -> bool:
        """Counts of words, one of which happens to be the name of a column of text."""
        return (
            all(type(value) in (int, float) and value == value for value in cells.values())
            and not cells.keys().isdisjoint(self._columns_of("text", "words"))
            and bool(cells.keys() - self.columns.keys() - {self.label})
        )

    def _blank(self) -> dict[Any, Any]:
        return FinishedFeatures()

    def _add(self, name: str, kind: str, value: Any, decimal: str | None, features: dict[Any, Any]) -> None:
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

    def _add_number(self, name: str, number: float, features: Features) -> None:
        scale = self.scales.get(name)
        value = max(-MAX_SPREADS, min((number - scale[0]) / scale[1], MAX_SPREADS)) if scale else number
        if value:
            features[f"#{name}"] = value
        if scale and len(scale) > 2:
            features[f"{name}#{bisect_right(scale, number, 2) - 2}"] = 1
