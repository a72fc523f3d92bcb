"""LIBSVM: `label index:value ...`, below an optional `rows features labels` line."""

import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

from .._recipe import Features, Recipe, show, to_number
from ._format import Format, Parser, Request
from ._labels import FirstSpellings
from ._lines import Line, Lines

COUNTS_LINE = re.compile(r"\s*\d+\s+\d+\s+\d+\s*(#.*)?")
_LABELS = re.compile(r"[^\s:#,][^\s:,]*(?:\s*,\s*[^\s:#,][^\s:,]*)*,?(?!\S)")
_PLAIN_PAIRS = re.compile(r"\s*(?:[0-9]{1,18}:[-+.0-9eE]+(?:\s+|$))*")


class Libsvm(Format):
    has_columns = False

    def __init__(self, lines: Lines, request: Request) -> None:
        self._labels, self._of_list = request.labels, request.labelling.of_list
        self.records = _below_the_counts(self._filled(lines, "#"))
        self._spelled = FirstSpellings({}).__getitem__

    def cells(self, record: str) -> Features:
        return self._parse(record)[0]

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        def with_zeros(record: str) -> tuple[Features, Any]:
            features, label = self._parse(record)
            return recipe.zeros | features, label

        self._spelled = FirstSpellings(recipe.spellings).__getitem__
        return with_zeros if recipe.zeros else self._parse

    def _parse(self, record: str) -> tuple[Features, Any]:
        labels = _LABELS.match(record)
        label = self._of_list([*map(self._spelled, labels[0].split(","))] if labels else []) if self._labels else None
        pairs = record[labels.end() if labels else 0 :].partition("#")[0]
        return _plain_pairs(pairs) or _any_pairs(pairs), label


def _below_the_counts(records: Iterator[Line]) -> Iterator[Line]:
    if (first := next(records, None)) and not COUNTS_LINE.fullmatch(first[1]):
        yield first
    yield from records


def _plain_pairs(pairs: str) -> Features | None:
    """Read the usual row without a Python loop. Anything doubtful is left to `_any_pairs`."""
    if not _PLAIN_PAIRS.fullmatch(pairs):
        return None
    parts = pairs.replace(":", " ").split()
    try:
        features = dict(zip(map(int, parts[::2]), map(float, parts[1::2]), strict=True))
    except ValueError:
        return None
    return features if 2 * len(features) == len(parts) and isfinite(sum(features.values())) else None


def _any_pairs(pairs: str) -> Features:
    features: Features = {}
    for pair in pairs.split():
        index, colon, value = pair.partition(":")
        if index == "qid" and colon:
            continue
        if not (index.isdecimal() and len(index) <= 18 and value):
            raise ValueError(f"expected index:value, with a whole number from 0 as the index, not {show(pair)}")
        if (number := to_number(value, None)) is None:
            raise ValueError(f"{show(value)} is not a finite number")
        if int(index) in features:
            raise ValueError(f"index {int(index)} appears more than once")
        features[int(index)] = number
    return features
