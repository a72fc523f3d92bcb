"""The stored description of a file's columns, which turns each row into a model's input."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import isfinite
from typing import Any, Self

from .cells import column_name, quote
from .dates import DATE_ORDERS, DateOrderError
from .features_v1 import KINDS_V1, cell_features, word_counts
from .numbers import to_number
from .parsing import KINDS, parse_cell

FORMATS = ("csv", "jsonl", "libsvm", "fasttext", "npz", "parquet", "arrow", "vw")
# These fields are saved only if they are set.
OPTIONAL_FIELDS = ("tag_separator", "weight", "date_order", "names", "keeps_map_keys")


@dataclass(frozen=True)
class Recipe:
    """How a file's rows become a model's input. A reader infers one, and a model from `wltls learn` stores one.

    Call it on a row to get that input. Names match in any letter case and spacing. A column that the row lacks is
    empty, and one that the recipe lacks is left out. A cell that does not fit its column is a `ValueError`.

    Parameters
    ----------
    label
        The label's column.
    columns
        The kind of each other column. For dense LIBSVM, the indices that are 0 where a row leaves them out.
    scales
        `[centre, spread, *bin_edges]` for each number column. Only version 1 uses them.
    decimal
        The decimal mark that settles strings such as `1,234`, or None if no file showed it.
    format
        The format that was learned from. Rows of `libsvm` and `vw` map indices or names to numbers.
    idf
        Whether finished features are counts, which a model learns best with `idf=True`.
    tag_separator
        What stood between the tags in a cell, if anything did.
    weight
        The column of the rows' weights, if there was one.
    date_order
        `"dmy"` or `"mdy"`, to settle dates such as `01/03/2026`, or None if no file showed it.
    version
        Version 2 gives records of typed cells, for a model with `columns`. Version 1 gives finished features: it is
        inferred for sparse LIBSVM and VW, and only stored models of format 1 have it for tables and text.

    names
        The columns in their order, if the file had no header. They serve for later files that have none either.
    keeps_map_keys
        Whether Parquet's maps are dicts. A model of format 1 or 2 learned them as lists of pairs.

    Examples
    --------
    >>> recipe = Recipe("aisle", {"name": "text", "price": "number", "tags": "nested"}, version=2)
    >>> recipe({"Name": "Green tea", "Price": "4,00", "Tags": "['red', 'big']", "Shelf": 7})
    {'name': 'Green tea', 'price': 4.0, 'tags': ['red', 'big']}
    >>> Recipe.from_json(recipe.to_json()) == recipe
    True
    """

    label: str
    columns: dict[str, str]
    scales: dict[str, list[float]] = field(default_factory=dict)
    decimal: str | None = None
    format: str = "csv"
    idf: bool = True
    tag_separator: str | None = None
    weight: str | None = None
    date_order: str | None = None
    version: int = 1
    names: list[str] | None = None
    keeps_map_keys: bool = False

    def __post_init__(self) -> None:
        if self.format not in FORMATS or self.decimal not in (".", ",", None) or not isinstance(self.idf, bool):
            raise ValueError("the recipe has an unknown format, decimal mark or idf setting")
        if not (self.tag_separator is None or (isinstance(self.tag_separator, str) and self.tag_separator)):
            raise ValueError("the tag separator must be one or more characters")
        if self.date_order not in (None, *DATE_ORDERS) or not isinstance(self.weight, str | None):
            raise ValueError("the recipe has an unknown order of dates or column of weights")
        if not (self.names is None or (isinstance(self.names, list) and all(isinstance(n, str) for n in self.names))):
            raise ValueError("the recipe's names must be a list of strings")
        if not isinstance(self.columns, dict) or not isinstance(self.scales, dict):
            raise ValueError("the recipe's columns and scales must be dicts")
        for name in (self.label, *self.columns):
            if not isinstance(name, str) or not name or name != column_name(name):
                raise ValueError(f"the recipe's column {quote(name)} must be a name in lower case, with single spaces")
        kinds = KINDS_V1 if self.makes_features else (*KINDS, "boolean")  # A model from Python can have booleans.
        for name, kind in self.columns.items():
            if kind not in kinds:
                raise ValueError(f"column {quote(name)} cannot be {quote(kind)}; the kinds are {', '.join(kinds)}")
        if self.label in self.columns:
            raise ValueError(f"column {quote(self.label)} cannot be both the label and a feature")
        if self.makes_features:
            if (self.has_columns and not self.used) or (self.columns and not self.has_columns):
                raise ValueError("a recipe needs a column to learn from, unless its format has no columns")
        elif not self.used or (self.format == "libsvm" and not all(map(str.isdecimal, self.columns))):
            raise ValueError("a recipe needs a column to learn from, and those of LIBSVM are whole numbers")
        for name, scale in self.scales.items():
            finite = isinstance(scale, list) and all(isinstance(v, float) and isfinite(v) for v in scale)
            ordered = finite and len(scale) >= 2 and scale[1] > 0 and scale[2:] == sorted(scale[2:])
            if not ordered or self.columns.get(name) != "number":
                raise ValueError(f"the recipe's scale for {quote(name)} is impossible")
        object.__setattr__(self, "columns", dict(sorted(self.columns.items())))
        object.__setattr__(self, "scales", {name: list(scale) for name, scale in sorted(self.scales.items())})

    @cached_property
    def makes_features(self) -> bool:
        """Whether its rows are finished features, as opposed to records."""
        return self.version == 1

    @property
    def has_columns(self) -> bool:
        return self.format not in ("libsvm", "vw")

    @cached_property
    def label_spellings(self) -> dict[Any, str]:
        """How each label that is a number was first spelled, in the files that were read with this recipe."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe.from_json, (self.to_json(),)  # The caches are left out, so that use does not change a pickle.

    @cached_property
    def used(self) -> dict[str, str]:
        """The columns that give features."""
        return {name: kind for name, kind in sorted(self.columns.items()) if kind != "ignore"}

    @cached_property
    def zeros(self) -> dict[int, float]:
        """The zeros that a dense LIBSVM row leaves out. It is empty for any other recipe."""
        return dict.fromkeys(sorted(map(int, self.columns)), 0.0) if self.format == "libsvm" else {}

    @cached_property
    def _has_several_texts(self) -> bool:
        return list(self.columns.values()).count("text") > 1

    def to_json(self) -> dict[str, Any]:
        """Return the recipe as plain JSON data."""
        scales = {name: list(scale) for name, scale in self.scales.items()}
        data = {"version": self.version, "label": self.label, "columns": dict(self.columns), "scales": scales}
        data |= {"decimal": self.decimal, "format": self.format, "idf": self.idf}
        return data | {name: getattr(self, name) for name in OPTIONAL_FIELDS if getattr(self, name)}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Return the recipe that `to_json` gave `data` for, or raise `ValueError`."""
        if not isinstance(data, dict) or type(data.get("version")) is not int or data["version"] not in (1, 2):
            raise ValueError("this is not a recipe of version 1 or 2")
        names = [field.name for field in fields(cls) if field.name not in OPTIONAL_FIELDS or field.name in data]
        if data.keys() != set(names):
            raise ValueError(f"a recipe has the fields {', '.join(names)}")
        return cls(**data)

    def __call__(self, row: Mapping[Any, Any] | str) -> dict[Any, Any]:
        if isinstance(row, str) and len(texts := self.columns_of("text", "words")) == 1:
            row = {texts[0]: row}
        elif not (isinstance(row, str) or hasattr(row, "items")) and len(vectors := self.columns_of("vector")) == 1:
            row = {vectors[0]: row}
        if isinstance(row, str) or not hasattr(row, "items"):
            wanted = f"the columns {quote(list(self.used))}" if self.used else "indices and their values"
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
        if self._looks_like_word_counts(cells):
            raise ValueError("x holds counts of words, but the model takes raw rows; give it the text itself")
        if cells.keys() - {self.label} and cells.keys().isdisjoint(self.columns):
            raise ValueError(f"the row has none of the model's columns, {quote(list(self.used))}")
        return self.encode(cells, self.decimal, "write the year first, as in 2026-03-01")

    def encode(
        self, cells: Mapping[str, Any], decimal: str | None, date_advice: str = "give --date-order dmy or mdy"
    ) -> dict[Any, Any]:
        """Return the model's input for cells whose names have already passed through `column_name`."""
        encoded: dict[Any, Any] = {}
        used = self.used
        # JSON can have thousands of keys, of which a row has a few.
        for name in used if len(used) < 4 * len(cells) else sorted(cells.keys() & used.keys()):
            if (value := cells.get(name)) is not None:
                kind = used[name]
                try:
                    if self.makes_features:
                        scale = self.scales.get(name)
                        encoded |= cell_features(name, kind, value, decimal, scale, self._has_several_texts)
                    elif (parsed := parse_cell(kind, value, decimal, self.date_order)) is not None:
                        encoded[name] = parsed
                except ValueError as error:
                    advice = f"; {date_advice}" if isinstance(error, DateOrderError) else ""
                    raise ValueError(f"{kind} column {quote(name)}: {error}{advice}") from None
        return encoded

    def encode_text(self, text: str) -> dict[Any, Any]:
        """Return the model's input for one text. It is a faster `encode` for a recipe that `is_one_text`."""
        if self.makes_features:
            return word_counts(text)
        return dict.fromkeys(self.used, text) if text else {}

    @property
    def is_one_text(self) -> bool:
        return list(self.used.values()) in (["text"], ["words"])

    def columns_of(self, *kinds: str) -> list[str]:
        """Return the names of the used columns that have any of those kinds."""
        return [name for name, kind in self.used.items() if kind in kinds]

    def _looks_like_word_counts(self, cells: dict[str, Any]) -> bool:
        """Whether the cells are counts of words, one of which happens to be the name of a column of text."""
        return (
            all(type(value) in (int, float) and value == value for value in cells.values())
            and not cells.keys().isdisjoint(self.columns_of("text", "words"))
            and bool(cells.keys() - self.columns.keys() - {self.label})
        )
