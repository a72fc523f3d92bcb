"""Fit a file's rows to a saved model, which Python may have trained on features and labels of its own."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .._estimator import doors
from .._recipe import to_text
from ..classifier import WLTLSClassifier
from ._inputs import Inputs, Pair
from ._model_file import ModelFile

ROWS_TO_FIND_A_FEATURE = 100
_ADVICE = "use the model from Python, or learn a new one with wltls learn"


def rows_for(saved: ModelFile, inputs: Inputs) -> Iterator[Pair]:
    rows = iter(inputs) if saved.recipe else _without_recipe(saved.model, inputs)
    classes = saved.model.classes
    if all(isinstance(label, str) for label in classes):
        return rows
    # A file's labels are text, and the text 7 must find the class 7 or 7.0, unless there is a class "7".
    by_text = {to_text(label): label for label in classes if isinstance(label, float)}
    by_text |= {str(label): label for label in sorted(classes, key=lambda label: isinstance(label, str))}
    new_label = _whole_number_or_text if all(type(label) is int for label in classes) else str
    return ((x, None if y is None else by_text[y] if y in by_text else new_label(y)) for x, y in rows)


def _whole_number_or_text(text: str) -> Any:
    is_number = len(text) < 100 and text.removeprefix("-").isdecimal() and str(int(text)) == text
    return int(text) if is_number else text


def _without_recipe(model: WLTLSClassifier, inputs: Inputs) -> Iterator[Pair]:
    rows, first_rows = iter(inputs), []
    for x, y in islice(rows, ROWS_TO_FIND_A_FEATURE):
        first_rows.append((x, y))
        assert inputs.recipe
        is_libsvm = inputs.recipe.format == "libsvm"
        if not is_libsvm and list(inputs.recipe.used.values()) != ["text"]:
            cause = "the model was trained in Python, so it reads only LIBSVM or a single column of text"
            raise inputs.fault(f"{cause}; {_ADVICE}")
        if model.stats()["classes"] < 2 or doors.knows_a_feature(model, x):
            features = "whole-number indices" if is_libsvm else "counts of lower-case words"
            inputs.tell(f"Note: the model was trained in Python; its features are taken to be {features}")
            break
    else:
        if first_rows:
            raise inputs.fault(f"the model was trained in Python, on other features than these rows have; {_ADVICE}")
    yield from chain(first_rows, rows)
