"""Infer a recipe from a file's first rows. Unlike the recipe's own rules, these can change between versions."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from .._recipe import (
    Recipe,
    date_readings,
    doubt_about,
    fold,
    is_price,
    is_spelled_vector,
    may_group_by_dots,
    means_no_number,
    number_readings,
    show,
    to_text,
    to_vector,
)
from ._format import show_names

MOST_DENSE_INDICES = 8192

Sample = list[tuple[int, dict[Any, Any]]]

_CODE = re.compile(r"\s*0\d+\s*")  # a postcode, not a quantity
_WITH_UNIT = re.compile(r"-?[\d.,]+\s?(?:%|[^\W\d]{1,3})")


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and value != value


def by_column(sample: Sample) -> dict[Any, list[Any]]:
    """Return the values that each column holds, without its empty cells."""
    columns: dict[Any, list[Any]] = defaultdict(list)
    for _, row in sample:
        for name, value in row.items():
            values = columns[name]
            if value.strip() if isinstance(value, str) else value is not None and not _is_nan(value):
                values.append(value)
    return dict(columns)


def infer_kinds(columns: dict[str, list[Any]], given: Mapping[str, str], note: Callable[[str], None]) -> dict[str, str]:
    if unknown := [name for name in given if name not in columns]:
        raise ValueError(f"there is no feature column {show_names(unknown)}; there is {show_names(columns)}")
    kinds = {name: given.get(name) or _kind(values) for name, values in columns.items()}
    if all(kind == "ignore" for kind in kinds.values()):
        raise ValueError("there is no column to learn from besides the label")
    for name, values in columns.items():
        if name in given or kinds[name] != "text":
            continue
        if not values:
            note(f"column {show(name)} is empty in the first rows, and was read as text")
        elif all(_WITH_UNIT.fullmatch(str(value).strip()) for value in values):
            note(f"column {show(name)} was read as text, not numbers, because of units: {show(values[0])}")
        elif stray := _stray_among(values, _is_number):
            note(f"column {show(name)} was read as text, not numbers, because of {show(stray)}")
    return kinds


def _stated(values: list[Any]) -> list[str]:
    return [text for text in map(to_text, values) if not means_no_number(text)]


def _stray_among(values: list[Any], fits: Callable[[str], object]) -> str | None:
    """A value that does not fit, if most do."""
    stated, strays = _stated(values), []
    for text in stated:
        if not fits(text):
            strays.append(text)
            if 2 * len(strays) >= len(stated):
                return None
    return strays[0] if strays else None


def date_columns(columns: dict[str, list[Any]], note: Callable[[str], None]) -> list[str]:
    """Those in which every value is a date."""
    names = []
    for name, values in columns.items():
        if (stated := _stated(values)) and all(map(date_readings, stated)):
            names.append(name)
        elif stray := _stray_among(values, date_readings):
            note(f"column {show(name)} was read as text, not dates, because of {show(stray)}")
    return names


def infer_date_order(columns: list[list[Any]]) -> tuple[str | None, str | None]:
    """Return the order that the dates show, as 25/03/2026 does, and the doubt that is left without one."""
    shown: dict[str, str] = {}
    doubtful = None
    for text in (value for values in columns for value in values if isinstance(value, str)):
        if len(readings := date_readings(text)) == 1:
            shown.setdefault(next(iter(readings)), text)
        elif len(set(readings.values())) > 1:
            doubtful = doubtful or text
    if len(shown) == 2:
        return None, f"the order of day and month differs between {show_names(shown.values())}"
    return next(iter(shown), None), doubt_about(doubtful) if doubtful and not shown else None


def _are_vectors(values: list[Any]) -> bool:
    """Most have one length. A few whole numbers are more likely ids than coordinates."""
    lengths: Counter[int] = Counter()
    for value in values:
        if hasattr(value, "ndim"):
            return True
        if isinstance(value, list) and value and isinstance(value[0], str):  # Codes, unless they are many fractions.
            value = " ".join(map(str, value)) if any("." in str(one) for one in value) else None
        if isinstance(value, list) or (isinstance(value, str) and is_spelled_vector(value)):
            try:
                vector = to_vector(value)
            except ValueError:
                lengths[0] += isinstance(value, str)  # Its row will say what is wrong.
                continue
            if vector is not None and len(vector) > 1 and (len(vector) >= 16 or (vector != vector.round()).any()):
                lengths[len(vector)] += 1
    return 2 * max(lengths.values(), default=0) > len(values)


def _kind(values: list[Any]) -> str:
    if _are_vectors(values):
        return "vector"
    if any(isinstance(value, list | dict) for value in values):
        return "nested"
    stated = _stated(values)
    # A majority is enough: a stray word among numbers is then reported, and does not quietly change the kind.
    numbers = list(filter(_is_number, stated))
    if 2 * len(numbers) > len(stated) and (len(numbers) == len(stated) or not all(map(is_price, numbers))):
        return "text" if any(map(_CODE.fullmatch, stated)) else "number"
    return "text"


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal() or _is_spelled_number(text)


def _is_spelled_number(text: str) -> bool:
    return fold(text).lstrip("+-") in ("inf", "infinity") or bool(number_readings(text))


def infer_decimal(columns: list[list[Any]], delimiter: str | None, fallback: str | None) -> str | None:
    """Return the decimal mark that the numbers show. 1,5 shows it, and 1,234 does not."""
    shown: set[str] = set()
    doubtful = None
    for values in columns:
        for text in values:
            if not isinstance(text, str) or ("," not in text and ("." not in text or ("." in shown and doubtful))):
                continue
            if len(readings := number_readings(text)) == 1:
                shown.update(readings)
            elif readings:
                doubtful = text
    if len(shown) == 1:
        return shown.pop()
    # Only a file that is not itself delimited by commas is likely to be from the same place as one with decimal commas.
    if not shown and fallback and (fallback == "." or delimiter not in (",", None)):
        return fallback
    if doubtful and (shown or delimiter == ";" or may_group_by_dots(doubtful)):
        raise DoubtfulNumber(doubtful)
    return None


class DoubtfulNumber(ValueError):
    def __str__(self) -> str:
        readings = number_readings(self.args[0])
        return f"{show(self.args[0])} can be {readings['.']:g} or {readings[',']:g}; set the decimal mark"


def libsvm_recipe(sample: Sample, label: str, raw: bool) -> Recipe:
    """Rows that have a good share of all the indices are numbers. In a short file, words have a good share too."""
    indices = {index for _, row in sample for index in row}
    share = sum(len(row) for _, row in sample) / max(len(sample) * len(indices), 1)
    if raw and len(sample) > 1 and len(indices) <= MOST_DENSE_INDICES and share > (0.15 if len(sample) >= 100 else 0.7):
        return Recipe(label, dict.fromkeys(map(str, indices), "number"), format="libsvm", version=2)
    return features_recipe(sample, label, "libsvm")


def features_recipe(sample: Sample, label: str, format: str) -> Recipe:
    counts = all(value >= 0 and value.is_integer() for _, row in sample for value in row.values())
    return Recipe(label, {}, format=format, idf=counts, version=1)
