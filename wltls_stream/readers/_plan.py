"""Settle the recipe and the decimal mark of a file, looking at no more rows than that needs."""

from collections.abc import Mapping
from itertools import chain

from .._recipe import RawRecipe, Recipe, show
from . import _infer
from ._errors import ReadError
from ._format import Format, Request, show_names
from ._lines import MAX_LINE, Lines

SAMPLE_ROWS = 1000
_LINES = ({"text": "text"}, {"text": "words"})  # What fastText's one column can be.


def plan(
    format: str, file: Format, lines: Lines, request: Request, given: Mapping[str, str], decimal: str | None
) -> tuple[Recipe, str | None]:
    recipe = request.recipe
    if recipe:
        if request.raw and recipe.format != "libsvm":
            recipe = RawRecipe.like(recipe)
        if changed := [name for name, kind in given.items() if recipe.columns.get(name, "ignore") != kind]:
            raise ValueError(f"the kind of {show_names(changed)} cannot change once a model has learned from it")
        if decimal or format == "libsvm" or "number" not in recipe.used.values():
            return recipe, decimal
    elif format in ("libsvm", "fasttext") and given and not (request.raw and format == "fasttext" and given in _LINES):
        raise ValueError(f"{format} files have no columns to give a kind to")
    elif format == "fasttext":
        return (RawRecipe if request.raw else Recipe)(request.label, {"text": "text", **given}, format=format), None

    sample = _sample(file, lines)
    if not recipe and not sample:
        raise ValueError("the file has no rows")
    if format == "libsvm":
        return _infer.libsvm_recipe(sample, request.label, request.raw), None
    columns = _infer.by_column(sample)
    if not recipe and request.labels and request.label not in columns:
        raise ValueError(f"the first rows have no key {show(request.label)}; they have {show_names(columns)}")
    columns.pop(request.label, None)
    if columns.pop("", None) and not recipe:
        request.note("a column with no name was left out")
    kinds = recipe.columns if recipe else _infer.infer_kinds(columns, given, request.raw, request.note)
    numbers = {name: values for name, values in columns.items() if kinds.get(name) == "number"}
    try:
        fallback = recipe.decimal if recipe else None
        decimal = decimal or _infer.infer_decimal(list(numbers.values()), file.delimiter, fallback)
    except _infer.DoubtfulNumber as error:
        line = next(line for line, row in sample if any(row.get(name) == error.args[0] for name in numbers))
        raise ReadError(lines.file, line, str(error)) from None
    if not recipe and request.raw:
        recipe = RawRecipe(request.label, kinds, {}, decimal, format)
    elif not recipe:
        scales = _infer.infer_scales(numbers, decimal)
        recipe = Recipe(request.label, kinds, scales, decimal, format, idf="text" in kinds.values())
    return recipe, decimal


def _sample(file: Format, lines: Lines) -> _infer.Sample:
    """Return the first rows' cells, and leave those rows to be read again."""
    records, sample, start = [], [], lines.characters
    for line, record in file.records:
        records.append((line, record))
        try:
            sample.append((line, file.cells(record)))
        except ValueError as error:
            raise ReadError(lines.file, line, str(error)) from None
        if len(records) == SAMPLE_ROWS or lines.characters - start > MAX_LINE:
            break
    file.records = chain(iter(records), file.records)
    return sample
