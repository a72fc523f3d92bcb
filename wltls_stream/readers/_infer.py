"""Infer a recipe from a file's first rows. Unlike the recipe's own rules, these can change between versions."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._recipe import (
    Recipe,
    date_candidates,
    describe_ambiguity,
    fold,
    is_date_serial,
    is_missing_marker,
    is_price,
    is_spelled_vector,
    number_candidates,
    quote,
    to_text,
    to_vector,
)
from ._format import quote_names

MAX_DENSE_INDICES = 8192  # Dense LIBSVM rows get a zero for every index, which costs too much past this number.

Sample = list[tuple[int, dict[Any, Any]]]

_LEADING_ZERO = re.compile(r"\s*0\d+\s*")  # A number such as 01234 is a code, and not a quantity.
_WITH_UNIT = re.compile(r"-?[\d.,]+\s?(?:%|[^\W\d]{1,3})")


def values_by_column(sample: Sample) -> dict[Any, list[Any]]:
    """Return the values that each column holds, without its empty cells."""
    columns: dict[Any, list[Any]] = defaultdict(list)
    for _, row in sample:
        for name, value in row.items():
            values = columns[name]
            is_missing = value is None or (isinstance(value, float) and value != value)
            if value.strip() if isinstance(value, str) else not is_missing:
                values.append(value)
    return dict(columns)


def infer_kinds(columns: dict[str, list[Any]], given: Mapping[str, str], note: Callable[[str], None]) -> dict[str, str]:
    """Return each column's kind, and note the text columns that may have been meant as numbers. Dates come later."""
    if unknown := [name for name in given if name not in columns]:
        raise ValueError(f"there is no feature column {quote_names(unknown)}; there is {quote_names(columns)}")
    kinds = {name: given.get(name) or _infer_kind(values) for name, values in columns.items()}
    if all(kind == "ignore" for kind in kinds.values()):
        raise ValueError("there is no column to learn from besides the label")
    if empty := [name for name, values in columns.items() if not values and name not in given]:
        many = len(empty) > 1
        names = f"columns {quote_names(empty)} are" if many else f"column {quote(empty[0])} is"
        note(f"{names} empty in the first rows, and {'were' if many else 'was'} read as text")
    for name, values in columns.items():
        if name in given or kinds[name] != "text" or not values or _are_dates(_present_texts(values)):
            continue
        if all(_WITH_UNIT.fullmatch(str(value).strip()) for value in values):
            note(f"column {quote(name)} was read as text, not numbers, because of units: {quote(values[0])}")
        elif exception := _first_exception(values, _is_number):
            note(f"column {quote(name)} was read as text, not numbers, because of {quote(exception)}")
    return kinds


def _present_texts(values: list[Any]) -> list[str]:
    return [text for text in map(to_text, values) if not is_missing_marker(text)]


def _first_exception(values: list[Any], fits: Callable[[str], object]) -> str | None:
    """Return the first value that does not fit, or None if all do or if half or more do not."""
    present, exceptions = _present_texts(values), []
    for text in present:
        if not fits(text):
            exceptions.append(text)
            if 2 * len(exceptions) >= len(present):
                return None
    return exceptions[0] if exceptions else None


def _are_dates(texts: list[str]) -> bool:
    """Excel's serial numbers count too, if a quarter of the texts are spelled as dates. Otherwise they are numbers."""
    if not all(date_candidates(text) or is_date_serial(text) for text in texts):
        return False
    return 4 * sum(not is_date_serial(text) for text in texts) >= max(len(texts), 1)


def find_date_columns(columns: dict[str, list[Any]], note: Callable[[str], None]) -> list[str]:
    """Return the columns in which every value is a date, and note those in which only most are."""
    names = []
    for name, values in columns.items():
        if _are_dates(_present_texts(values)):
            names.append(name)
        elif exception := _first_exception(values, date_candidates):
            note(f"column {quote(name)} was read as text, not dates, because of {quote(exception)}")
    return names


class Ambiguity(NamedTuple):
    cause: str
    is_contradiction: bool  # If so, no later row can settle it.


def infer_date_order(columns: list[list[Any]]) -> tuple[str | None, Ambiguity | None]:
    """Return the order that dates such as 25/03/2026 show, or else None and any ambiguity."""
    evident: dict[str, str] = {}
    ambiguous = None
    for text in (value for values in columns for value in values if isinstance(value, str)):
        if len(candidates := date_candidates(text)) == 1:
            evident.setdefault(next(iter(candidates)), text)
        elif len(set(candidates.values())) > 1:
            ambiguous = ambiguous or text
    if len(evident) == 2:
        return None, Ambiguity(f"the order of day and month differs between {quote_names(evident.values())}", True)
    if ambiguous and not evident:
        return None, Ambiguity(describe_ambiguity(ambiguous), False)
    return next(iter(evident), None), None


def _are_vectors(values: list[Any]) -> bool:
    """Whether most values are vectors of one length. A short list of whole numbers is taken for ids instead."""
    lengths: Counter[int] = Counter()
    for value in values:
        if hasattr(value, "ndim"):
            lengths[len(value)] += 1
            continue
        if isinstance(value, list) and value and isinstance(value[0], str):  # Quoted whole numbers are codes.
            value = " ".join(map(str, value)) if any("." in str(one) for one in value) else None
        if isinstance(value, list) or (isinstance(value, str) and is_spelled_vector(value)):
            try:
                vector = to_vector(value)
            except ValueError:
                lengths[0] += isinstance(value, str)  # A broken vector counts too, and is reported with its row.
                continue
            if vector is not None and len(vector) > 1 and (len(vector) >= 16 or (vector != vector.round()).any()):
                lengths[len(vector)] += 1
    return 2 * max(lengths.values(), default=0) > len(values)


def _infer_kind(values: list[Any]) -> str:
    if _are_vectors(values):
        return "vector"
    if any(isinstance(value, list | dict) or hasattr(value, "ndim") for value in values):
        return "nested"
    present = _present_texts(values)
    # A majority is enough, so that a stray word among numbers is an error and does not silently make the column text.
    numbers = list(filter(_is_number, present))
    if (
        not _are_dates(present)
        and 2 * len(numbers) > len(present)
        and (len(numbers) == len(present) or not all(map(is_price, numbers)))
    ):
        return "text" if any(map(_LEADING_ZERO.fullmatch, present)) else "number"
    return "text"


def _is_number(text: str) -> bool:
    is_plain = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return is_plain or fold(text).lstrip("+-") in ("inf", "infinity") or bool(number_candidates(text))


def libsvm_recipe(sample: Sample, label: str, raw: bool) -> Recipe:
    """With `raw`, dense rows become number columns. A short file must be denser, since its words look dense too."""
    indices = {index for _, row in sample for index in row}
    density = sum(len(row) for _, row in sample) / max(len(sample) * len(indices), 1)
    min_density = 0.15 if len(sample) >= 100 else 0.7
    if raw and len(sample) > 1 and len(indices) <= MAX_DENSE_INDICES and density > min_density:
        return Recipe(label, dict.fromkeys(map(str, indices), "number"), format="libsvm", version=2)
    return features_recipe(sample, label, "libsvm")


def features_recipe(sample: Sample, label: str, format: str) -> Recipe:
    """Return a recipe of finished features, with `idf` set if all the values are counts."""
    counts = all(value >= 0 and value.is_integer() for _, row in sample for value in row.values())
    return Recipe(label, {}, format=format, idf=counts, version=1)
