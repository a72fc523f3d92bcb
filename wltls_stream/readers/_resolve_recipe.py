"""Determine a file's recipe, decimal mark and order of dates, from as few rows as possible."""

import dataclasses
from collections.abc import Container
from itertools import chain
from typing import Any

from .._recipe import Recipe, quote
from . import _infer
from ._errors import NO_ROWS, MalformedRow, ReadError, RowError
from ._format import RESERVED_COLUMNS, Format, ReadOptions, quote_names
from ._lines import MAX_LINE_LENGTH, Lines
from ._model_input import ServedRecipe

SAMPLE_ROWS = 1000  # More rows give better guesses, and delay the first row of a pipe.
_FASTTEXT_KINDS = ({"text": "text"}, {"text": "words"})  # The kinds that fastText's one column can be given.


def resolve_recipe(
    format: str, file: Format, lines: Lines, options: ReadOptions, is_pipe: bool
) -> tuple[Recipe, str | None]:
    """Return the recipe and the decimal mark."""
    if recipe := options.recipe:
        return _adapt_recipe(recipe, file, lines, options, is_pipe)
    is_fasttext_kind = format == "fasttext" and options.kinds in _FASTTEXT_KINDS
    if format in ("libsvm", "fasttext", "vw") and options.kinds and not is_fasttext_kind:
        raise ValueError(f"{format} files have no columns to give a kind to")
    if format == "fasttext":
        kinds = {"text": "text", **options.kinds}
        return Recipe(options.label, kinds, format=format, version=2), None
    if not (sample := _sample(file, lines, options)):
        raise ValueError(NO_ROWS)
    if format == "libsvm":
        return _infer.libsvm_recipe(sample, options.label, options.raw), None
    if format == "vw":
        return _infer.features_recipe(sample, options.label, format), None
    return _infer_recipe(format, sample, file, lines, options)


def _adapt_recipe(
    recipe: Recipe, file: Format, lines: Lines, options: ReadOptions, is_pipe: bool
) -> tuple[Recipe, str | None]:
    """Check a model's recipe against the options, and find this file's own decimal mark and order of dates."""
    if changed := [name for name, kind in options.kinds.items() if recipe.columns.get(name, "ignore") != kind]:
        raise ValueError(f"the kind of {quote_names(changed)} cannot change once a model has learned from it")
    if isinstance(recipe, ServedRecipe):
        columns = _infer.values_by_column(_sample(file, lines, options))
        recipe = dataclasses.replace(recipe, columns=_with_dates(recipe.columns, columns, (), options)[0])
        is_pipe = False  # Its sample has been read anyway.
    decimal, order = options.decimal, options.date_order
    kinds = set(recipe.used.values()) if recipe.has_columns else set()
    if order and "date" not in kinds:
        options.note(
            "--date-order has no effect, because the model has no column of dates; only a new model can get one"
        )
    # A pipe is not sampled for its dates. That is safe, because a date that contradicts the model's order is an error.
    if ("number" in kinds and not decimal) or ("date" in kinds and not order and not is_pipe):
        sample = _sample(file, lines, options)
        columns = _infer.values_by_column(sample)
        numbers = _of_kind("number", columns, recipe.columns)
        decimal = decimal or _infer_decimal(numbers, sample, file, lines, recipe.decimal)
        order = order or _infer.infer_date_order(list(_of_kind("date", columns, recipe.columns).values()))[0]
    return dataclasses.replace(recipe, date_order=order) if order and "date" in kinds else recipe, decimal


def _infer_recipe(
    format: str, sample: _infer.Sample, file: Format, lines: Lines, options: ReadOptions
) -> tuple[Recipe, str | None]:
    columns = _infer.values_by_column(sample)
    if missing := sorted(options.required.difference(columns)):
        raise ValueError(f"the first rows have no key {quote_names(missing)}; they have {quote_names(columns)}")
    columns.pop(options.label, None)
    if columns.pop("", None):
        options.note("a column with no name was left out")
    fixed = {name: "ignore" for name in (options.weight, *RESERVED_COLUMNS) if name and name in columns} | options.kinds
    kinds = _infer.infer_kinds(columns, fixed, options.note)
    numbers = _of_kind("number", columns, kinds)
    weights = {name: values for name, values in columns.items() if name == options.weight}
    decimal = options.decimal or _infer_decimal(numbers | weights, sample, file, lines, None)
    kinds, order = _with_dates(kinds, columns, fixed, options)
    return Recipe(options.label, kinds, decimal=decimal, format=format, date_order=order, version=2), decimal


def _with_dates(
    kinds: dict[str, str], columns: dict[str, list[Any]], fixed: Container[str], options: ReadOptions
) -> tuple[dict[str, str], str | None]:
    """Return the kinds with "date" for each column of text that holds only dates, and the order of day and month."""
    texts = {name: values for name, values in _of_kind("text", columns, kinds).items() if name not in fixed}
    guessed = _infer.find_date_columns(texts, options.note)
    dates = _of_kind("date", columns, kinds | dict.fromkeys(guessed, "date"))
    found = _infer.infer_date_order(list(dates.values()))[0]
    order = options.date_order or found
    if found not in (None, order):
        options.note(f"the dates show the order {found}, not {order}; one with dots is read day first where it can be")
    for name in guessed:
        if not order and (ambiguity := _infer.infer_date_order([columns[name]])[1]):
            options.note(f"column {quote(name)} was read as text, because {ambiguity}; give --date-order dmy or mdy")
        else:
            kinds = kinds | {name: "date"}
    return kinds, order


def _of_kind(kind: str, columns: dict[str, list[Any]], kinds: dict[str, str]) -> dict[str, list[Any]]:
    return {name: values for name, values in columns.items() if kinds.get(name) == kind}


def _infer_decimal(
    numbers: dict[str, list[Any]], sample: _infer.Sample, file: Format, lines: Lines, fallback: str | None
) -> str | None:
    try:
        return _infer.infer_decimal(list(numbers.values()), file.delimiter, fallback)
    except _infer.AmbiguousNumber as error:
        line = next(line for line, row in sample if any(row.get(name) == error.args[0] for name in numbers))
        raise ReadError(lines.file, line, str(error)) from None


def _sample(file: Format, lines: Lines, options: ReadOptions) -> _infer.Sample:
    """Return the first rows' cells, and leave those rows to be read again."""
    rows, sample, start, errors = [], [], lines.characters, []
    for line, row in file.rows:
        rows.append((line, row))
        try:
            if type(row) is MalformedRow:
                raise row
            sample.append((line, file.cells(row)))
        except ValueError as error:
            errors.append(RowError(lines.file, line, str(error)))
            if not options.skips_bad_rows:
                raise errors[0] from None
        if len(rows) == SAMPLE_ROWS or lines.characters - start > MAX_LINE_LENGTH:
            break
    if errors and not sample and not options.recipe:
        raise ReadError(*errors[0].args)
    file.rows = chain(iter(rows), file.rows)
    return sample
