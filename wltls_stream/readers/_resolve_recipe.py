"""Determine a file's recipe, decimal mark and order of dates, from as few rows as possible."""

import dataclasses
from collections.abc import Container
from itertools import chain
from typing import Any

from .._recipe import Recipe, date_candidates, quote
from . import _infer
from ._decimal_mark import DecimalMark
from ._errors import NO_ROWS, MalformedRow, ReadError, RowError
from ._format import RESERVED_COLUMNS, Format, ReadOptions, quote_names
from ._lines import MAX_LINE_LENGTH, Lines
from ._model_input import ServedRecipe
from ._read_ahead import ReadAhead

SAMPLE_ROWS = 1000  # More rows give better guesses, and delay the first row of a pipe.
_FASTTEXT_KINDS = ({"text": "text"}, {"text": "words"})  # The kinds that fastText's one column can be given.

Columns = dict[str, list[Any]]


class RecipeResolver:
    def __init__(self, file: Format, lines: Lines, options: ReadOptions, ahead: ReadAhead) -> None:
        self._file, self._lines, self._options, self._ahead = file, lines, options, ahead
        self._sampled: _infer.Sample | None = None
        self._has_more = False  # Whether rows may follow the sample.
        self.decimal = DecimalMark([], None, None, ahead)
        self.decimal.mark = options.decimal

    def all_keys(self) -> list[str]:
        """Return the columns of a format that has no header. Those of a pipe are the ones in its first rows."""
        keys = dict.fromkeys(_infer.values_by_column(self._sample()))
        with self._ahead.rows() as rows:
            for cells in rows if self._has_more else ():
                keys |= dict.fromkeys(cells)
        return list(keys)

    def resolve(self, format: str) -> Recipe:
        options = self._options
        if options.recipe:
            return self._adapted(options.recipe)
        is_fasttext_kind = format == "fasttext" and options.kinds in _FASTTEXT_KINDS
        if format in ("libsvm", "fasttext", "vw") and options.kinds and not is_fasttext_kind:
            raise ValueError(f"{format} files have no columns to give a kind to")
        if format == "fasttext":
            return Recipe(options.label, {"text": "text", **options.kinds}, format=format, version=2)
        if not (sample := self._sample()):
            raise ValueError(NO_ROWS)
        if format == "libsvm":
            return _infer.libsvm_recipe(sample, options.label, options.raw)
        if format == "vw":
            return _infer.features_recipe(sample, options.label, format)
        return self._inferred(format)

    def _adapted(self, recipe: Recipe) -> Recipe:
        """Check a model's recipe against the options, and find this file's own decimal mark and order of dates."""
        options, order = self._options, self._options.date_order
        if changed := [name for name, kind in options.kinds.items() if recipe.columns.get(name, "ignore") != kind]:
            raise ValueError(f"the kind of {quote_names(changed)} cannot change once a model has learned from it")
        if isinstance(recipe, ServedRecipe):
            kinds, order = self._with_dates(recipe.columns, _infer.values_by_column(self._sample()), ())
            recipe = dataclasses.replace(recipe, columns=kinds)
        used = recipe.used if recipe.has_columns else {}
        if options.date_order and "date" not in used.values():
            options.note(
                "--date-order has no effect, because the model has no column of dates; only a new model can get one"
            )
        self._settle_decimal([name for name, kind in used.items() if kind == "number"], recipe.decimal)
        if "date" not in used.values():
            return recipe
        # A pipe is not sampled for its dates alone. A date that contradicts the model's order is an error.
        if not order and (self._sampled is not None or self._ahead.is_possible):
            order = self._date_order(_of_kind("date", _infer.values_by_column(self._sample()), used))
        return dataclasses.replace(recipe, date_order=order) if order else recipe

    def _inferred(self, format: str) -> Recipe:
        options, columns = self._options, _infer.values_by_column(self._sample())
        if format == "jsonl" and self._has_more:
            columns |= self._later_columns(columns)
        if missing := sorted(options.required.difference(columns)):
            raise ValueError(f"the first rows have no key {quote_names(missing)}; they have {quote_names(columns)}")
        columns.pop(options.label, None)
        if columns.pop("", None):
            options.note("a column with no name was left out")
        fixed = {name: "ignore" for name in (options.weight, *RESERVED_COLUMNS) if name and name in columns}
        fixed |= options.kinds
        kinds = _infer.infer_kinds(columns, fixed, options.note)
        self._settle_decimal([name for name in kinds if kinds[name] == "number" or name == options.weight], None)
        kinds, order = self._with_dates(kinds, columns, fixed)
        recipe = Recipe(options.label, kinds, decimal=self.decimal.mark, format=format, date_order=order, version=2)
        names, is_arrow = options.names and self._file.header, format in ("parquet", "arrow")
        return dataclasses.replace(recipe, names=names, keeps_map_keys=is_arrow)

    def _later_columns(self, columns: Columns) -> Columns:
        """Return the first values of each key that has none in the sample. In a pipe, only the user can name one."""
        if not self._ahead.is_possible:
            return {name: [] for name in self._options.kinds if name not in columns}
        known, later = {name for name, values in columns.items() if values}, Columns()
        with self._ahead.rows() as rows:
            for cells in rows:
                if not known.issuperset(cells):
                    for name, values in _infer.values_by_column([(0, cells)]).items():
                        if name not in known:
                            later.setdefault(name, []).extend(values)
                            if len(later[name]) >= SAMPLE_ROWS:
                                known.add(name)
        return later

    def _settle_decimal(self, columns: list[str], fallback: str | None) -> None:
        if columns and not self._options.decimal:
            self.decimal = DecimalMark(columns, self._file.delimiter, fallback, self._ahead)
            self.decimal.see(self._sample())
            # Later rows need no watching if the format has a type for numbers, and the sample uses it.
            is_typed = self._file.delimiter is None and not any(self.decimal.texts_of(self._sample()))
            self.decimal.is_settled |= is_typed or self._file.is_sheet or not self._has_more

    def _date_order(self, dates: Columns) -> str | None:
        """Return the order that the sample shows, or if its dates are ambiguous, that a later row shows."""
        order, ambiguity = _infer.infer_date_order(list(dates.values()))
        if ambiguity and self._has_more and not ambiguity.is_contradiction:
            # A date with dots is day first by convention, which says nothing of those with slashes.
            evident = self._ahead.evidence(dates, lambda text: {} if "." in text[:3] else date_candidates(text))
            return evident.pop() if len(evident) == 1 else None
        return order

    def _with_dates(
        self, kinds: dict[str, str], columns: Columns, fixed: Container[str]
    ) -> tuple[dict[str, str], str | None]:
        """Return the kinds with "date" for each column of text that has only dates, and the order of day and month."""
        options = self._options
        texts = {name: values for name, values in _of_kind("text", columns, kinds).items() if name not in fixed}
        guessed = _infer.find_date_columns(texts, options.note)
        dates = _of_kind("date", columns, kinds | dict.fromkeys(guessed, "date"))
        found = _infer.infer_date_order(list(dates.values()))[0] if options.date_order else self._date_order(dates)
        order = options.date_order or found
        if found not in (None, order):
            options.note(
                f"the dates show the order {found}, not {order}; one with dots is read day first where it can be"
            )
        for name in guessed:
            if order or not (ambiguity := _infer.infer_date_order([columns[name]])[1]):
                kinds = kinds | {name: "date"}
            elif self._has_more and not self._ahead.is_possible:
                raise ValueError(f"column {quote(name)}: {ambiguity.cause}; give --date-order dmy or mdy")
            else:
                cause = f"column {quote(name)} was read as text, because {ambiguity.cause}"
                options.note(f"{cause}; give --date-order dmy or mdy")
        return kinds, order

    def _sample(self) -> _infer.Sample:
        """Return the first rows' cells, and leave those rows to be read again."""
        if self._sampled is not None:
            return self._sampled
        file, lines, options = self._file, self._lines, self._options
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
                self._has_more = True
                break
        if errors and not sample and not options.recipe:
            raise ReadError(*errors[0].args)
        file.rows, self._sampled = chain(iter(rows), file.rows), sample
        return sample


def _of_kind(kind: str, columns: Columns, kinds: dict[str, str]) -> Columns:
    return {name: values for name, values in columns.items() if kinds.get(name) == kind}
