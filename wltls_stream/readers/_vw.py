"""Vowpal Wabbit: `label [weight] ['tag]|namespace[:scale] feature[:value] ... |namespace ...`."""

import re
from math import isfinite
from typing import Any

from .._recipe import Features, Recipe, quote
from ._format import Format, Parser, ReadOptions
from ._labels import FirstSpellings
from ._lines import Lines


class VowpalWabbit(Format):
    """Its two columns are `weight` and `tag`. A feature in a namespace is named `namespace^feature`."""

    weight_column = "weight"

    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._options, self.rows = options, self._data_lines(lines, None)

    def cells(self, row: str) -> Features:
        return _features(row)

    def verbatim_cells(self, row: str) -> dict[str, str]:
        words, tag = self._split_head(row)
        return {"weight": "".join(words[1:2]), "tag": tag}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        first_spelling = FirstSpellings(recipe.label_spellings).__getitem__

        def parse(row: str) -> tuple[Features, Any]:
            labels = [first_spelling(label) for word in self._split_head(row)[0][:1] for label in word.split(",")]
            is_labelled = self._options.labels and labels
            return _features(row), self._options.label_parser.parse_list(labels) if is_labelled else None

        return parse

    def _split_head(self, row: str) -> tuple[list[str], str]:
        """Return `[label, weight]` as far as given, and the tag, which starts with a quote or touches the bar."""
        head = row.partition("|")[0]
        words, tag = _words(re.sub(", +", ",", head)), ""
        is_only_label = len(words) == 1 and self._options.labels
        if words and (words[-1].startswith("'") or not (head[-1] in " \t" or is_only_label)):
            tag = words.pop().removeprefix("'")
        if ":" in "".join(words) or words == ["shared"]:
            raise ValueError(f"expected a label, a weight and a tag, not {quote(head)}; costs and actions are not read")
        if len(words) > 2:
            raise ValueError(
                f"expected a label, a weight and a 'tag, not {quote(head)}; a tag needs its quote, and no base is read"
            )
        return words, tag


def _words(text: str) -> list[str]:
    return list(filter(None, text.replace("\t", " ").split(" ")))


def _named_value(word: str) -> tuple[str, float]:
    name, colon, value = word.partition(":")
    try:
        number = float(value) if colon else 1.0
    except ValueError:  # A word such as colour:red is a name with no value.
        return word, 1.0
    if not isfinite(number):
        raise ValueError(f"{quote(word)} has a value that is not finite")
    return name, number


def _features(row: str) -> Features:
    if "|" not in row:
        raise ValueError("expected a | before the features")
    features: Features = {}
    for part in row.split("|")[1:]:
        words, n_unnamed = _words(part), 0
        namespace, scale = _named_value(words.pop(0)) if words and part[0] not in " \t" else ("", 1.0)
        prefix = namespace and namespace + "^"
        for name, value in map(_named_value, words):
            n_unnamed += not name
            key = prefix + (name or f":{n_unnamed}")
            features[key] = features.get(key, 0.0) + scale * value
    return features
