"""How a raw row becomes features.

Saved models depend on every rule in this file. A change to what any row gives needs a new `VERSION`.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any

VERSION = 1
FORMATS = ("csv", "jsonl", "libsvm", "fasttext")
KINDS = ("text", "number", "category", "nested", "ignore")
MAX_SPREADS = 5.0  # an outlier must not drown the rest of a row that is scaled to unit length
MAX_DEPTH = 16

Features = dict[Any, float]

_ASCII_WORDS = bytes(c if c < 128 and (chr(c).isalnum() or chr(c) == "_") else 32 for c in range(256)).lower()
_HAN_KANA_HANGUL = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_THAI_LAO_MYANMAR_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_SCRIPT_RUN = f"([{_HAN_KANA_HANGUL}]+)|([{_THAI_LAO_MYANMAR_KHMER}]+)"

_NO_NUMBER = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_PLAIN = r"(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}}(?:{mark}\d*)?"
_SPELLINGS = {
    mark: re.compile(f"[-+]?(?:{_PLAIN}|{_GROUPED})".format(mark=f"[{mark}]", group=f"[{group} ']"))
    for mark, group in (".,", ",.")
}


def show(value: object) -> str:
    """Quote a user's value for a message: short, and with control characters escaped."""
    return repr(value[:60]) + "..." * (len(value) > 60) if isinstance(value, str) else repr(value)[:80]


def fold(text: str) -> str:
    """Drop what people do not mean as a difference: letter case, spacing and Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
    return " ".join(text.casefold().split())


@lru_cache(maxsize=8192)
def column_name(name: str) -> str:
    # Folding can leave a form that folds again, and a saved name has to match itself.
    while (folded := fold(name)) != name:
        name = folded
    return name


class _WordCharacters(dict[int, str]):
    """A `str.translate` table, filled on use because listing all of Unicode is slow."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if (category == "Cf" and code != 0x200B) or 0xFE00 <= code <= 0xFE0F:
            kept = ""  # joiners, soft hyphens and variation selectors only change how a word is drawn
        elif category[0] in "LMN" or character == "_":
            kept = character  # unlike \w, this keeps the vowel signs of Hindi and Thai
        else:
            kept = f" {character} " if category == "So" else " "  # an emoji is a word
        if code < 0x20000:
            self[code] = kept
        return kept


_WORD_CHARACTERS = _WordCharacters()


@lru_cache(maxsize=1)
def _script_runs() -> re.Pattern[str]:
    return re.compile(_SCRIPT_RUN)  # slow to compile, and ASCII text never needs it


def _unicode_tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i").translate(_WORD_CHARACTERS)
    parts = _script_runs().split(text)
    tokens = " ".join(parts[::3]).split()
    # Spaces do not mark the words of these scripts, so short overlapping pieces stand for them.
    for runs, sizes in ((parts[1::3], (1, 2)), (parts[2::3], (2, 3))):
        for run in filter(None, runs):
            tokens += [run[i : i + n] for n in sizes for i in range(len(run) - n + 1)] or [run]
    return tokens


def count_tokens(text: str) -> Features:
    tokens = text.encode().translate(_ASCII_WORDS).decode().split() if text.isascii() else _unicode_tokens(text)
    counts: Features = {}
    for token in tokens:
        counts[token] = counts[token] + 1 if token in counts else 1
    return counts


def number_readings(text: str) -> dict[str, float]:
    """Return the value of `text` under each decimal mark that it can be read with."""
    text = fold(text).replace("\u2212", "-").replace("\u2019", "'")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    return {
        mark: float(re.sub(f"[^-+e\\d{mark}]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if len(text) < 400 and spelling.fullmatch(text)
    }


def means_no_number(text: str) -> bool:
    return fold(text) in _NO_NUMBER


def to_number(value: Any, decimal: str | None) -> float | None:
    """Return a finite number, or None for a missing one. `decimal` only settles the likes of 1,234 and 1.234."""
    if not isinstance(value, str):
        value, decimal = to_text(int(value) if isinstance(value, bool) else value), "."
    if decimal != "," and "_" not in value:
        try:
            if isfinite(number := float(value)):
                return number
        except ValueError:
            pass
    if means_no_number(value):
        return None
    readings = number_readings(value)
    if len(set(readings.values())) > 1:
        if decimal is None and "," in value:
            raise ValueError(f"{show(value)} can be {readings['.']:g} or {readings[',']:g}; set the decimal mark")
        return readings[decimal or "."]
    for number in readings.values():
        if isfinite(number):
            return number
    raise ValueError(f"{show(value)} is not a finite number")


def to_text(value: Any) -> str:
    """Return a Python value as a file would spell it, and a missing one as an empty cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | set | dict | bytes) or getattr(value, "ndim", 0) > 0:
        raise ValueError(f"expected one text or number, not a {type(value).__name__}")
    text = str(value)
    # Data frames turn whole numbers into floats as soon as one is missing.
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def _flatten(path: str, value: Any, features: Features, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"values are nested more than {MAX_DEPTH} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, item in value.items():
            _flatten(f"{path}.{to_text(key).encode(errors='replace').decode()}", item, features, depth + 1)
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            _flatten(path if isinstance(item, str) else f"{path}.{position}", item, features, depth + 1)
    elif isinstance(value, str):
        if tag := fold(value):
            features[f"{path}={tag}"] = 1
    elif number := to_number(value, "."):
        features[f"#{path}"] = number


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
                    _flatten(name, value, features)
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
