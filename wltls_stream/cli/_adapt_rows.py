"""Adapt a file's rows to a saved model, which may have been trained in Python on features and labels of its own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from .._estimator import internal_api
from .._estimator.label_matching import file_label_matcher, label_text
from .._recipe import Recipe, column_name, quote, word_counts
from ..readers._labels import number_key
from ..readers._model_input import USE_PYTHON, ModelInput
from ._inputs import Inputs, Pair
from ._libsvm_index_base import check_index_base, shift_rows
from ._model_file import Model, ModelFile

ROWS_TO_FIND_A_FEATURE = 100  # More rows would refuse fewer good files, and hold back a pipe's rows for longer.
_FEATURES_BY_FORMAT = {"libsvm": "whole-number indices", "vw": "names such as namespace^feature"}
_WORD_COUNTS = 'counts of lower-case words, accents and all; a model with columns="auto" needs no such guess'


class _WordCountInputs(Inputs):
    """Gives a single column of text as counts of words, for a model that learned finished features in Python."""

    def __iter__(self) -> Iterator[Pair]:
        for x, y in super().__iter__():
            yield word_counts("".join(x.values())) if self.recipe and self.recipe.is_one_text else x, y


def open_inputs(model_file: ModelFile | None, paths: Sequence[str], title: str | None, **options: Any) -> Inputs:
    """Return the files' rows, read as the saved model needs them, or as a new model does if there is none."""
    if model_file is not None:
        if not model_file.has_tags and (options.get("tags") or options.get("tag_separator") is not None):
            raise ValueError("the model learns one label a row; --tags and --tag-separator are for a new model")
        options |= {"tags": model_file.has_tags, "may_be_empty": True, "is_class": model_file.has_class}
        if embedder := internal_api.embedder_of(model_file.model):
            embedder.open()  # Otherwise its errors would be blamed on a row.
            options["is_slow"] = True
    if model_file is None or (model_file.recipe is None and model_file.model.columns is not None):
        recipe = ModelInput.of(model_file.model).file_recipe(options.get("label")) if model_file else None
        return Inputs(paths, recipe, title, raw=True, **options)
    return (Inputs if model_file.recipe else _WordCountInputs)(paths, model_file.recipe, title, **options)


def new_model_parameters(recipe: Recipe, kinds: dict[str, str]) -> dict[str, Any]:
    """Return the parameters of a new model for this recipe. The model infers the kinds that the user did not give."""
    if not recipe.makes_features:
        # By its first value alone, the model would take a long list of numbers for a vector.
        fixed = {name: kind for name, kind in recipe.used.items() if kind == "nested"}
        return {"seed": 0, "columns": fixed | {column_name(name): kind for name, kind in kinds.items()} or "auto"}
    return {"seed": 0, "idf": recipe.idf}


def check_has_text(recipe: Recipe) -> None:
    if {"text", "words"}.isdisjoint(recipe.used.values()):
        raise ValueError("--embedder needs a column of text; --column NAME=text makes one")


def adapt_rows(model_file: ModelFile, inputs: Inputs, source: Iterable[Pair] | None = None) -> Iterator[Pair]:
    """Yield rows with the model's own labels and names. `source` has the rows of `inputs` in another order."""
    rows = _match_labels(model_file, inputs, iter(inputs if source is None else source))
    rows = mark_none(rows, inputs, model_file.none_label)
    if model_file.recipe or model_file.model.columns is not None:
        if inputs.shift_indices:
            raise ValueError("--shift-indices is for a model that learned a sparse matrix in Python")
        return rows if model_file.recipe else _as_records(model_file.model, inputs, rows)
    if inputs.shift_indices is not False:
        rows = shift_rows(rows, inputs) if inputs.shift_indices else check_index_base(rows, model_file.model, inputs)
    return _as_features(model_file.model, inputs, rows)


def mark_none(rows: Iterable[Pair], inputs: Inputs, none_label: str | None) -> Iterator[Pair]:
    """Replace the label that means "none of these" by None, or in a list of tags, leave it out."""
    if none_label is None:
        return iter(rows)
    number = number_key(none_label)

    @lru_cache(maxsize=1 << 16)
    def is_none(label: Any) -> bool:
        are_numbers = number is not None and inputs.recipe is not None and not inputs.recipe.has_columns
        return number_key(label_text(label)) == number if are_numbers else label_text(label) == none_label

    return (
        (x, [tag for tag in y if not is_none(tag)] if isinstance(y, list) else None if y is None or is_none(y) else y)
        for x, y in rows
    )


def _match_labels(model_file: ModelFile, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    if (first := next(rows, None)) is None:  # The file's format is known only once a row has been read.
        return
    rows, are_numbers = chain([first], rows), inputs.recipe is not None and not inputs.recipe.has_columns
    if first[1] is not None:
        match = file_label_matcher(model_file.model, number_key if are_numbers else None)
        has_tags = model_file.has_tags
        rows = ((x, [*map(match, y)] if has_tags else match(y)) for x, y in rows)
    yield from rows


def _names_by_folded(model: Model) -> dict[str, Any]:
    """Map folded names to the model's own, so that a file's names match in any letter case and spacing."""
    names: dict[str, Any] = {}
    for name in [*internal_api.column_kinds(model), *(model.columns if isinstance(model.columns, dict) else ())]:
        if name not in (None, ()) and names.setdefault(folded := column_name(str(name)), name) != name:
            both = f"{quote(names[folded])} and {quote(name)}"
            raise ValueError(f"the model's columns {both} are one in a file; {USE_PYTHON}")
    return names


def _as_records(model: Model, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    """Yield each row in the form that the model learned in Python: a string, a vector or a record."""
    model_input, names, learned = ModelInput.of(model), _names_by_folded(model), internal_api.column_kinds(model).keys()
    for number, (x, y) in enumerate(rows):
        if number == 0:
            assert inputs.recipe
            try:
                model_input.check_fits(inputs.recipe)
            except ValueError as error:
                raise inputs.row_error(error) from None
        if model_input.form == "strings":
            yield "".join(x.values()), y
        elif model_input.form == "arrays":
            yield x, y
        else:
            record = {names.get(name, name): value for name, value in x.items()}
            if learned and record and learned.isdisjoint(record):
                raise inputs.row_error(f"the row has none of the model's columns, {quote(list(learned))}")
            yield record, y


def _as_features(model: Model, inputs: Inputs, rows: Iterator[Pair]) -> Iterator[Pair]:
    """Yield finished features, once one of the first rows has a feature that the model knows."""
    first_rows = []
    for x, y in islice(rows, ROWS_TO_FIND_A_FEATURE):
        first_rows.append(((x, y), inputs.row_info))
        assert inputs.recipe
        if inputs.recipe.has_columns and not inputs.recipe.is_one_text:
            cause = "the model was trained in Python, so it reads only LIBSVM, VW's format or a single column of text"
            raise inputs.row_error(f"{cause}; {USE_PYTHON}")
        if model.stats()["classes"] < 2 or internal_api.has_known_feature(model, x):
            features = _FEATURES_BY_FORMAT.get(inputs.recipe.format, _WORD_COUNTS)
            inputs.log(f"Note: the model was trained in Python; its features are taken to be {features}")
            break
    else:
        if first_rows:
            cause = "the model was trained in Python, on other features than these rows have"
            raise inputs.row_error(f"{cause}; {USE_PYTHON}")
    yield from chain(inputs.replay(first_rows), rows)
