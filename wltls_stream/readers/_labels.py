"""Parse a row's label cell into one label, or into its tags."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .._recipe import clean_label, quote

_USUAL_SEPARATORS = "|;,"
_NUMPY_SCALAR = re.compile(r"""np\.(?:str_|u?int\d+)\(('[^']*'|"[^"]*"|-?\d+)\)""")
_FLAGS = {"0", "1", "0.", "1.", "0.0", "1.0"}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{0,30})?(?:[eE][-+]?[0-9]{1,2})?")  # 007 does not match.


def _distinct(labels: Iterable[str]) -> list[str]:
    return [label for label in dict.fromkeys(map(clean_label, labels)) if label]


def json_label_text(label: Any) -> str:
    """Return a JSON string, number or boolean as a label's text, which is empty for a missing value."""
    if label is None or label != label:  # Python and pandas write a missing value as NaN.
        return ""
    if isinstance(label, list | dict):
        raise ValueError("the label must be a string or a number")
    if not isinstance(label, str):
        return json.dumps(label)
    if label.encode(errors="replace").decode() != label:
        raise ValueError(f"the label {quote(label)} holds half of a Unicode surrogate pair")
    return label


def number_key(label: str) -> int | str | None:
    """Return a key that +1, 1 and 1.0 share, or None for other text. 1.10 may be a code, so it is not 1.1."""
    if not _NUMBER.fullmatch(label):
        return None
    return int(value) if (value := Decimal(label)) == int(value) else label.removeprefix("+")


class FirstSpellings(dict[str, str]):
    """Maps a numeric label to the first spelling seen of its number, so that +1, 1 and 1.0 are one class."""

    def __init__(self, by_number: dict[Any, str]) -> None:
        self._by_number = by_number

    def __missing__(self, label: str) -> str:
        number = number_key(label.strip())
        self[label] = label if number is None else self._by_number.setdefault(number, label.strip())
        return self[label]


def _parse_literal(cell: str) -> Any:
    if re.fullmatch(r"\[[-.\d\s]+\]", cell) and len(numbers := cell[1:-1].split()) > 1:  # NumPy prints no commas.
        return numbers
    try:
        return json.loads(cell)
    except ValueError:
        return ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", cell))


def _parse_unquoted_list(cell: str) -> list[str] | None:
    """Parse `{a,b}` as PostgreSQL writes it, or `[a, b]` as Java does. Any other cell gives None."""
    if cell[:1] + cell[-1:] in ("[]", "{}") and not re.search(r"[][{}\r\n]", cell[1:-1]):
        return next(csv.reader([cell[1:-1]], skipinitialspace=True))
    return None


def _parse_literal_list(cell: str) -> list[str] | None:
    """Parse a list, a tuple, a set or a dict of flags, as JSON or pandas writes one. Any other cell gives None."""
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()") and cell != "set()":
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            items = _parse_literal(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    if isinstance(items, dict) and all(value in (0, 1) for value in items.values()):
        items = [tag for tag, is_on in items.items() if is_on]
    if not isinstance(items, list | tuple | set) or not all(isinstance(item, str | int | None) for item in items):
        return None
    is_from_numpy = "' '" in cell or "'\n '" in cell  # With no commas, Python joins the strings into one.
    if is_from_numpy and len(items) == 1:
        return _parse_literal_list(cell.replace("' '", "', '").replace("'\n '", "', '"))
    return sorted(map(json_label_text, items))


class SingleLabelParser:
    parse_cell = staticmethod(clean_label)

    def parse_list(self, labels: list[str]) -> str | None:
        distinct = _distinct(labels)
        if len(distinct) > 1:
            listed = ", ".join(map(quote, distinct[:5])) + ", ..." * (len(distinct) > 5)
            raise ValueError(f"the row has several labels ({listed}); to learn tags, make a new model with --tags")
        return distinct[0] if distinct else None


@dataclass(frozen=True)
class TagParser:
    separator: str | None

    def parse_cell(self, cell: str) -> list[str]:
        cell = cell.strip()
        if (listed := _parse_literal_list(cell)) is not None:
            return self.parse_list(listed)
        if (listed := _parse_unquoted_list(cell)) is not None:
            return self.parse_list([tag for part in listed for tag in self._split(part)])
        if self.separator:
            return _distinct(self._split(cell))
        for mark in filter(cell.__contains__, _USUAL_SEPARATORS):
            raise ValueError(f"{quote(cell)} may be one tag or several; say which with --tag-separator, as in {mark!r}")
        return _distinct([cell])

    def _split(self, text: str) -> list[str]:
        return text.split(self.separator if self.separator.strip(" ") else None) if self.separator else [text]

    def parse_list(self, labels: list[str]) -> list[str]:
        are_flags = _FLAGS.issuperset(labels) and len(set(labels)) < len(labels)
        if are_flags or (len(labels) > 1 and all(label.lower() in ("true", "false") for label in labels)):
            raise ValueError("a row of zeros and ones, or of true and false, does not name its tags; list their names")
        return _distinct(labels)


def find_unsplit_label(labels: Collection[str], is_split: bool) -> tuple[str, str] | None:
    """Return a label that looks like several, and the options that would split it."""
    for label in labels:
        if label[0] in "[{" and _parse_literal_list(label):
            return label, "--tags"
    for mark in _USUAL_SEPARATORS + " " * (not is_split):
        split = {label: [part.strip() for part in label.split(mark)] for label in labels if mark in label}
        firsts = {parts[0] for parts in split.values()}
        for label, parts in split.items():
            # Ordinary names share words too, so a space separates tags only if every word is a label by itself.
            is_reused = mark != " " and (mark == "|" or not firsts.isdisjoint(parts[1:]))
            if all(parts) and (is_reused or all(part in labels for part in parts)):
                return label, f"--tags --tag-separator {mark!r}"
    return None
