"""Settle a file's recipe, decimal mark and order of dates, looking at no more rows than that needs."""

import dataclasses
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

from .._recipe import Recipe, show
from . import _infer
from ._errors import Broken, ReadError, RowError
from ._format import Format, Request, show_names
from ._lines import MAX_LINE, Lines

SAMPLE_ROWS = 1000
_LINES = ({"text": "text"}, {"text": "words"})  # What fastText's one column can be.


class Given(NamedTuple):
    """What the caller says in place of a guess."""

    kinds: Mapping[str, str]
    decimal: str | None
    date_order: str | None


def plan(
    format: str, file: Format, lines: Lines, request: Request, given: Given, is_pipe: bool
) -> tuple[Recipe, str | None]:
    """Return the recipe and the decimal mark."""
    if recipe := request.recipe:
        return _fit(recipe, file, lines, request, given, is_pipe)
    is_kind_of_lines = format == "fasttext" and given.kinds in _LINES
    if format in ("libsvm", "fasttext", "vw") and given.kinds and not is_kind_of_lines:
        raise ValueError(f"{format} files have no columns to give a kind to")
    if format == "fasttext":
        kinds = {"text": "text", **given.kinds}
        return Recipe(request.label, kinds, format=format, version=2), None
    if not (sample := _sample(file, lines, request)):
        raise ValueError("the file has no rows")
    if format == "libsvm":
        return _infer.libsvm_recipe(sample, request.label, request.raw), None
    if format == "vw":
        return _infer.features_recipe(sample, request.label, format), None
    return _new(format, sample, file, lines, request, given)


def _fit(
    recipe: Recipe, file: Format, lines: Lines, request: Request, given: Given, is_pipe: bool
) -> tuple[Recipe, str | None]:
    if changed := [name for name, kind in given.kinds.items() if recipe.columns.get(name, "ignore") != kind]:
        raise ValueError(f"the kind of {show_names(changed)} cannot change once a model has learned from it")
    decimal, order, kinds = given.decimal, given.date_order, set(recipe.used.values()) if recipe.has_columns else set()
    if order and "date" not in kinds:
        request.note(
            "--date-order has no effect, because the model has no column of dates; only a new model can get one"
        )
    # A pipe is not kept waiting for its dates, since one that contradicts the model's order is an error.
    if ("number" in kinds and not decimal) or ("date" in kinds and not order and not is_pipe):
        sample = _sample(file, lines, request)
        columns = _infer.by_column(sample)
        decimal = decimal or _decimal(_of_kind("number", columns, recipe.columns), sample, file, lines, recipe.decimal)
        order = order or _infer.infer_date_order(list(_of_kind("date", columns, recipe.columns).values()))[0]
    return dataclasses.replace(recipe, date_order=order) if order and "date" in kinds else recipe, decimal


def _new(
    format: str, sample: _infer.Sample, file: Format, lines: Lines, request: Request, given: Given
) -> tuple[Recipe, str | None]:
    columns = _infer.by_column(sample)
    if missing := sorted(request.wanted.difference(columns)):
        raise ValueError(f"the first rows have no key {show_names(missing)}; they have {show_names(columns)}")
    columns.pop(request.label, None)
    if columns.pop("", None):
        request.note("a column with no name was left out")
    fixed = ({request.weight: "ignore"} if request.weight else {}) | dict(given.kinds)
    kinds = _infer.infer_kinds(columns, fixed, request.note)
    numbers = _of_kind("number", columns, kinds)
    weights = {name: values for name, values in columns.items() if name == request.weight}
    decimal = given.decimal or _decimal(numbers | weights, sample, file, lines, None)
    texts = {name: values for name, values in _of_kind("text", columns, kinds).items() if name not in fixed}
    guessed = _infer.date_columns(texts, request.note)
    dates = _of_kind("date", columns, kinds | dict.fromkeys(guessed, "date"))
    shown = _infer.infer_date_order(list(dates.values()))[0]
    order = given.date_order or shown
    if shown not in (None, order):
        request.note(f"the dates show the order {shown}, not {order}; one with dots is read day first where it can be")
    for name in guessed:
        if not order and (doubt := _infer.infer_date_order([columns[name]])[1]):
            request.note(f"column {show(name)} was read as text, because {doubt}; give --date-order dmy or mdy")
        else:
            kinds[name] = "date"
    return Recipe(request.label, kinds, decimal=decimal, format=format, date_order=order, version=2), decimal


def _of_kind(kind: str, columns: dict[str, list[Any]], kinds: dict[str, str]) -> dict[str, list[Any]]:
    return {name: values for name, values in columns.items() if kinds.get(name) == kind}


def _decimal(
    numbers: dict[str, list[Any]], sample: _infer.Sample, file: Format, lines: Lines, fallback: str | None
) -> str | None:
    try:
        return _infer.infer_decimal(list(numbers.values()), file.delimiter, fallback)
    except _infer.DoubtfulNumber as error:
        line = next(line for line, row in sample if any(row.get(name) == error.args[0] for name in numbers))
        raise ReadError(lines.file, line, str(error)) from None


def _sample(file: Format, lines: Lines, request: Request) -> _infer.Sample:
    """Return the first rows' cells, and leave those rows to be read again."""
    records, sample, start, faults = [], [], lines.characters, []
    for line, record in file.records:
        records.append((line, record))
        try:
            if type(record) is Broken:
                raise record
            sample.append((line, file.cells(record)))
        except ValueError as error:
            faults.append(RowError(lines.file, line, str(error)))
            if not request.goes_on:
                raise faults[0] from None
        if len(records) == SAMPLE_ROWS or lines.characters - start > MAX_LINE:
            break
    if faults and not sample and not request.recipe:
        raise ReadError(*faults[0].args)
    file.records = chain(iter(records), file.records)
    return sample
