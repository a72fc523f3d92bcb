"""Match the labels of a request or a file to a model's classes, so that 7 and "7" find the same class."""

import functools
import re
from collections.abc import Callable
from typing import Any

from .._recipe import clean_label
from .internal_api import has_class, stored_none_label
from .json_output import json_label, whole_number_or_text

MAX_INTEGER_LENGTH = 19  # In characters. A longer run of digits may not fit in 64 bits, so it stays text.


def label_text(label: Any) -> str:
    """Return the label as a file would spell it: 7 and 7.0 are both "7"."""
    return label if isinstance(label, str) else str(label).removesuffix(".0")


def label_key(label: Any) -> str:
    """Return a text that the spellings of one label share, such as 7, "7" and " 7 "."""
    return clean_label(label_text(label)) or ""


def _number_or_text(text: str) -> float | str:
    """Return the number that prints as exactly this text, or else the text, since 007 and 1.10 may be codes."""
    is_fraction = re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", text) and str(float(text)) == text
    return float(text) if is_fraction else whole_number_or_text(text, MAX_INTEGER_LENGTH)


class LabelMatcher:
    """Finds a label's class in constant time. Logs are replayed through it, so a new rule needs a new log version.

    A class that the source cannot write in its own type is found by its text. JSON has no tuples or bytes, and a
    source that is `text_only` has no numbers either.
    """

    def __init__(self, model: Any, *, text_only: bool = False) -> None:
        self._model = model
        untyped = [label for label in model.classes if text_only or json_label(label) is not label]
        self._class_by_text = {label_text(label): label for label in untyped if isinstance(label, float)}
        self._class_by_text |= {str(label): label for label in untyped}

    def match(self, label: Any) -> Any:
        """Return the class that equals the label, or else one that is spelled like it, or else the label trimmed."""
        if isinstance(label, str) and not has_class(self._model, label):
            label = clean_label(label) or label
        found = self.match_as_version_1(label)
        if not isinstance(found, str) or has_class(self._model, found):
            return found
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})\.0", found) and has_class(self._model, float(found)):
            return float(found)
        truth = {"true": True, "false": False}.get(found.lower())
        # True equals the class 1, so only the list of classes can tell whether the class is a boolean.
        is_class = truth is not None and has_class(self._model, truth) and any(c is truth for c in self._model.classes)
        return truth if is_class else found

    def match_as_version_1(self, label: Any) -> Any:
        """Match by the rules of the log's first version, in which "7.0" and "True" find only classes that are text.

        That version does not trim a label.
        """
        if isinstance(label, bool):  # Text comes first here, because True equals the class 1.
            candidates: list[Any] = [str(label).lower(), str(label), str(label).upper()]
        elif has_class(self._model, label):
            return label
        elif isinstance(label, str):
            candidates = [self._class_by_text.get(label, _number_or_text(label))]
        else:
            candidates = [label_text(label)]
        return next((candidate for candidate in candidates if has_class(self._model, candidate)), label)


def none_label_of(model: Any, match: Callable[[str], Any]) -> str | None:
    """Return the label that means "none of these". It lapses while `match` finds a class of that name."""
    label = stored_none_label(model)
    return None if label is None or has_class(model, match(label)) else label


def file_label_matcher(model: Any, number_key: Callable[[str], Any] | None = None) -> Callable[[str], Any]:
    """Return a function from a file's label to its class. A new label is an integer if all the classes are.

    For a format whose labels are numbers, `number_key` returns what +1, 1 and 1.0 share, or None for other text.
    """
    classes = sorted(model.classes, key=lambda label: isinstance(label, str))  # So that "7" wins over 7 below.
    if number_key is None and all(isinstance(label, str) for label in classes):
        return str
    matcher, has_integer_classes = LabelMatcher(model, text_only=True), all(type(label) is int for label in classes)
    class_by_number = {number_key(str(label)): label for label in classes} if number_key else {}

    @functools.cache
    def match(text: str) -> Any:
        if has_class(model, label := matcher.match_as_version_1(text)):
            return label
        number = number_key(text) if number_key else None
        if number is not None and number in class_by_number:
            return class_by_number[number]
        if not has_integer_classes:
            return text
        return number if type(number) is int else whole_number_or_text(text, 99)

    return match
