"""Vowpal Wabbit: `label [weight] ['tag]|namespace[:scale] feature[:value] ... |namespace ...`."""

import re
from math import isfinite
from typing import Any

from .._recipe import Features, Recipe, show
from ._format import Format, Parser, Request
from ._labels import FirstSpellings
from ._lines import Lines


class Vowpal(Format):
    """Its two columns are `weight` and `tag`. A feature in a namespace is named `namespace^feature`."""

    def __init__(self, lines: Lines, request: Request) -> None:
        self._request, self.records = request, self._filled(lines, None)

    def cells(self, record: str) -> Features:
        return _features(record)

    def cells_as_typed(self, record: str) -> dict[str, str]:
        words, tag = self._head(record)
        return {"weight": "".join(words[1:2]), "tag": tag}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        spelled = FirstSpellings(recipe.spellings).__getitem__

        def parse(record: str) -> tuple[Features, Any]:
            labels = [spelled(label) for word in self._head(record)[0][:1] for label in word.split(",")]
            is_labelled = self._request.labels and labels
            return _features(record), self._request.labelling.of_list(labels) if is_labelled else None

        return parse

    def _head(self, record: str) -> tuple[list[str], str]:
        """The label and the weight, and the tag, which starts with a quote or touches the bar."""
        head = record.partition("|")[0]
        words, tag = _words(re.sub(", +", ",", head)), ""
        is_only_label = len(words) == 1 and self._request.labels
        if words and (words[-1].startswith("'") or not (head[-1] in " \t" or is_only_label)):
            tag = words.pop().removeprefix("'")
        if ":" in "".join(words) or words == ["shared"]:
            raise ValueError(f"expected a label, a weight and a tag, not {show(head)}; costs and actions are not read")
        if len(words) > 2:
            raise ValueError(
                f"expected a label, a weight and a 'tag, not {show(head)}; a tag needs its quote, and no base is read"
            )
        return words, tag


def _words(text: str) -> list[str]:
    return list(filter(None, text.replace("\t", " ").split(" ")))


def _named_value(word: str) -> tuple[str, float]:
    name, colon, value = word.partition(":")
    try:
        number = float(value) if colon else 1.0
    except ValueError:  # As in colour:red.
        return word, 1.0
    if not isfinite(number):
        raise ValueError(f"{show(word)} has a value that is not finite")
    return name, number


def _features(record: str) -> Features:
    if "|" not in record:
        raise ValueError("expected a | before the features")
    features: Features = {}
    for part in record.split("|")[1:]:
        words, n_unnamed = _words(part), 0
        namespace, scale = _named_value(words.pop(0)) if words and part[0] not in " \t" else ("", 1.0)
        prefix = namespace and namespace + "^"
        for name, value in map(_named_value, words):
            n_unnamed += not name
            key = prefix + (name or f":{n_unnamed}")
            features[key] = features.get(key, 0.0) + scale * value
    return features
