"""Fit a file's rows to a saved model, which Python may have trained on features and labels of its own."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from .._estimator import internal_api
from .._estimator.json_output import whole_number_or_text
from .._recipe import Recipe, column_name, show, to_text, word_counts
from ..readers._labels import number_in
from ._inputs import Inputs, Pair
from ._model_file import Model, ModelFile
from ._shifting import checked_for_a_shift, shifted

ROWS_TO_FIND_A_FEATURE = 100
_ADVICE = "use the model from Python, or learn a new one with wltls learn"
_FEATURES = {"libsvm": "whole-number indices", "vw": "names such as namespace^feature"}
_COUNTS = 'counts of lower-case words, accents and all; a model with columns="auto" needs no such guess'


class _WordCountInputs(Inputs):
    """Gives a single column of text as counts of words, for a model that learned finished features in Python."""

    def __iter__(self) -> Iterator[Pair]:
        for x, y in super().__iter__():
            yield word_counts("".join(x.values())) if self.recipe and self.recipe.is_one_text else x, y


def inputs_for(saved: ModelFile | None, paths: Sequence[str], title: str | None, **options: Any) -> Inputs:
    """The files, read as that model needs them, or with None as a new one does."""
    if saved is not None:
        if not saved.has_tags and (options.get("tags") or options.get("tag_separator") is not None):
            raise ValueError("the model learns one label a row; --tags and --tag-separator are for a new model")
        options["tags"] = saved.has_tags
    if saved is None or (saved.recipe is None and saved.model.columns is not None):
        recipe = _recipe_of_its_columns(saved.model, options.get("label")) if saved else None
        return Inputs(paths, recipe, title, raw=True, **options)
    return (Inputs if saved.recipe else _WordCountInputs)(paths, saved.recipe, title, **options)


def new_parameters(recipe: Recipe, kinds: dict[str, str]) -> dict[str, Any]:
    """Those of a new model for rows of that recipe. Only the columns that the user named are fixed in their kinds."""
    if not recipe.makes_features:
        return {"seed": 0, "columns": {column_name(name): kind for name, kind in kinds.items()} or "auto"}
    return {"seed": 0, "idf": recipe.idf}


def rows_for(saved: ModelFile, inputs: Inputs, source: Iterable[Pair] | None = None) -> Iterator[Pair]:
    """`source` has the rows of `inputs`, if they come in another order."""
    rows = _with_its_labels(saved, inputs, iter(inputs if source is None else source))
    if saved.recipe or saved.model.columns is not None:
        if inputs.shift_indices:
            raise ValueError("--shift-indices is for a model that learned a sparse matrix in Python")
        return rows if saved.recipe else _as_records(saved.model, inputs, rows)
    if inputs.shift_indices is not False:
        rows = shifted(rows, inputs) if inputs.shift_indices else checked_for_a_shift(rows, saved.model, inputs)
    return _as_features(saved.model, inputs, rows)


def _with_its_labels(saved: ModelFile, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    classes, first = saved.model.classes, next(rows, None)
    if first is None:
        return
    rows, are_numbers = chain([first], rows), inputs.recipe is not None and not inputs.recipe.has_columns
    if first[1] is None or (not are_numbers and all(isinstance(label, str) for label in classes)):
        yield from rows
        return
    # A file's labels are text, and the text 7 must find the class 7 or 7.0, unless there is a class "7".
    by_text = {to_text(label): label for label in classes if isinstance(label, float)}
    by_text |= {str(label): label for label in sorted(classes, key=lambda label: isinstance(label, str))}
    by_number = {number_in(text): label for text, label in by_text.items()} if are_numbers else {}
    by_number.pop(None, None)
    are_whole = all(type(label) is int for label in classes)

    @functools.cache
    def label_of(text: str) -> Any:
        if text in by_text:
            return by_text[text]
        number = number_in(text) if are_numbers else None
        new = text if not are_whole else number if type(number) is int else whole_number_or_text(text, 99)
        return by_number.get(number, new)

    yield from ((x, [*map(label_of, y)] if saved.has_tags else label_of(y)) for x, y in rows)


def _names_by_folded(model: Model) -> dict[str, Any]:
    """A file's names match the model's in any letter case and spacing."""
    names: dict[str, Any] = {}
    for name in [*internal_api.column_kinds(model), *(model.columns if isinstance(model.columns, dict) else ())]:
        if name not in (None, ()) and names.setdefault(folded := column_name(str(name)), name) != name:
            raise ValueError(f"the model's columns {show(names[folded])} and {show(name)} are one in a file; {_ADVICE}")
    return names


def _recipe_of_its_columns(model: Model, label: str | None) -> Recipe | None:
    """None if the model has learned no column by name."""
    kinds = {
        column_name(name): kind for name, kind in internal_api.column_kinds(model).items() if isinstance(name, str)
    }
    if not kinds:
        return None
    label = "label" if label is None else column_name(label)
    given = model.columns if isinstance(model.columns, dict) else {}
    ignored = {column_name(str(name)): kind for name, kind in given.items() if kind == "ignore"}
    ignored.pop(label, None)
    # A model may have learned from a column named label, and then the file's must have another name.
    return Recipe("(no label)" if label in kinds else label, kinds | ignored, version=2)


def _as_records(model: Model, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    names, learned = _names_by_folded(model), internal_api.column_kinds(model).keys()
    for x, y in rows:
        assert inputs.recipe
        if learned == {None}:
            if not inputs.recipe.is_one_text:
                cause = (
                    f"the model learned plain strings, and the file has the columns {show(list(inputs.recipe.used))}"
                )
                raise inputs.fault(f"{cause}; give it a label and one column of text")
            yield "".join(x.values()), y
        elif learned == {()}:
            if list(inputs.recipe.used.values()) != ["vector"]:
                cause = f"the model learned plain arrays, and the file has the columns {show(list(inputs.recipe.used))}"
                raise inputs.fault(f"{cause}; give it a label and one column of vectors")
            yield x, y
        else:
            record = {names.get(name, name): value for name, value in x.items()}
            if learned and record and learned.isdisjoint(record):
                raise inputs.fault(f"the row has none of the model's columns, {show(list(learned))}")
            yield record, y


def _as_features(model: Model, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    first_rows = []
    for x, y in islice(rows, ROWS_TO_FIND_A_FEATURE):
        first_rows.append(((x, y), inputs.place))
        assert inputs.recipe
        if inputs.recipe.has_columns and not inputs.recipe.is_one_text:
            cause = "the model was trained in Python, so it reads only LIBSVM, VW's format or a single column of text"
            raise inputs.fault(f"{cause}; {_ADVICE}")
        if model.stats()["classes"] < 2 or internal_api.has_known_feature(model, x):
            features = _FEATURES.get(inputs.recipe.format, _COUNTS)
            inputs.tell(f"Note: the model was trained in Python; its features are taken to be {features}")
            break
    else:
        if first_rows:
            raise inputs.fault(f"the model was trained in Python, on other features than these rows have; {_ADVICE}")
    yield from chain(inputs.replay(first_rows), rows)
