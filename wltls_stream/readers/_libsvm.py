"""LIBSVM: `label index:value ...`, below an optional `rows features labels` line."""

import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

from .._recipe import Features, Recipe, quote, to_number
from ._format import Format, Parser, ReadOptions
from ._labels import FirstSpellings
from ._lines import Line, Lines

COUNTS_LINE = re.compile(r"\s*\d+\s+\d+\s+\d+\s*(#.*)?")
_LABELS = re.compile(r"[^\s:#,][^\s:,]*(?:\s*,\s*[^\s:#,][^\s:,]*)*,?(?!\S)")
_PLAIN_PAIRS = re.compile(r"\s*(?:[0-9]{1,18}:[-+.0-9eE]+(?:\s+|$))*")


class Libsvm(Format):
    has_columns = False

    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._labels, self._parse_labels = options.labels, options.label_parser.parse_list
        self.rows = _skip_counts_line(self._data_lines(lines, "#"))
        self._first_spelling = FirstSpellings({}).__getitem__

    def cells(self, row: str) -> Features:
        return self._parse(row)[0]

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        def with_zeros(row: str) -> tuple[Features, Any]:
            features, label = self._parse(row)
            return recipe.zeros | features, label

        self._first_spelling = FirstSpellings(recipe.label_spellings).__getitem__
        return with_zeros if recipe.zeros else self._parse

    def _parse(self, row: str) -> tuple[Features, Any]:
        labels = _LABELS.match(row)
        texts = labels[0].split(",") if labels else []
        label = self._parse_labels([*map(self._first_spelling, texts)]) if self._labels else None
        pairs = row[labels.end() if labels else 0 :].partition("#")[0]
        return _parse_pairs_fast(pairs) or _parse_pairs(pairs), label


def _skip_counts_line(rows: Iterator[Line]) -> Iterator[Line]:
    if (first := next(rows, None)) and not COUNTS_LINE.fullmatch(first[1]):
        yield first
    yield from rows


def _parse_pairs_fast(pairs: str) -> Features | None:
    """Parse the usual row without a Python loop. Anything else gives None, and is left to `_parse_pairs`."""
    if not _PLAIN_PAIRS.fullmatch(pairs):
        return None
    parts = pairs.replace(":", " ").split()
    try:
        features = dict(zip(map(int, parts[::2]), map(float, parts[1::2]), strict=True))
    except ValueError:
        return None
    return features if 2 * len(features) == len(parts) and isfinite(sum(features.values())) else None


def _parse_pairs(pairs: str) -> Features:
    features: Features = {}
    for pair in pairs.split():
        index, colon, value = pair.partition(":")
        if index == "qid" and colon:
            continue
        if not (index.isdecimal() and len(index) <= 18 and value):
            raise ValueError(f"expected index:value, with a whole number from 0 as the index, not {quote(pair)}")
        if (number := to_number(value, None)) is None:
            raise ValueError(f"{quote(value)} is not a finite number")
        if int(index) in features:
            raise ValueError(f"index {int(index)} appears more than once")
        features[int(index)] = number
    return features
