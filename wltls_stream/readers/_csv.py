"""CSV and TSV, with a header or with given names."""

import re
from itertools import islice
from typing import Any

from .._recipe import EXCEL_ERRORS, Recipe
from ._csv_header import Header, drops_empty_cells, find_header, first_full_row, header_from_names, header_like
from ._csv_rows import CsvRows
from ._errors import ReadError
from ._format import Format, Parser, ReadOptions, quote_names
from ._lines import Lines

_TOTAL = re.compile(r"(sub-?|grand )?totals?:?", re.IGNORECASE)


def _header_of(lines: Lines, options: ReadOptions) -> Header:
    recipe, required = options.recipe, options.required
    if options.names is not None:
        header = header_from_names(lines, options.names, options.delimiter, options.note)
        if missing := sorted(required.difference(header.names)):
            raise ValueError(f"the names must include {quote_names(missing)}, and are {quote_names(header.cells)}")
        return header
    if options.keeps_all and not required:
        return first_full_row(lines, options.delimiter)
    if recipe and recipe.names and (stored := header_like(lines, recipe.names, options)):
        return stored
    min_width = 2 if options.labels and not recipe else 1  # A new model needs a column besides the label.
    example = ",".join(recipe.names) if recipe and recipe.names else "label,text"
    return find_header(lines, required, options.delimiter, min_width, example)


def _distinct_names(header: Header, lines: Lines, options: ReadOptions) -> list[str]:
    """Return the names with any repeated one renamed. It is an error if it is unclear which of them is wanted."""
    names, recipe = header.distinct_names, options.recipe
    renamed = {new: old for old, new in zip(header.names, names, strict=True) if new != old}
    unclear = {
        old for new, old in renamed.items() if old in options.required and not (recipe and new in recipe.columns)
    }
    if unclear:
        raise ReadError(lines.file, header.first_line, f"the header has {quote_names(sorted(unclear))} more than once")
    if renamed and not recipe:
        options.note(f"the header repeats a name, so the later column is called {quote_names(renamed)}")
    return names


class Csv(Format):
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._note, self._is_class, self._n_totals = options.note, options.is_class, 0
        self._follows_text, self._classes_called_total = False, set[str]()
        header = _header_of(lines, options)
        self._names = _distinct_names(header, lines, options)
        if any(line.strip() for line in lines.head(1)[: header.first_line - 1]):
            options.note(f"the header is on line {header.first_line}; the lines above it were left out")
        options.note_unknown_columns(self._names)
        self._label_at = self._names.index(options.label) if options.labels else None
        self._parse_label = options.label_parser.parse_cell
        self.header, self.delimiter = header.cells, header.delimiter
        below = iter(lines)
        next(islice(below, header.last_line, header.last_line), None)
        self._csv_rows = CsvRows(below, header, options.note, 0 if self.is_sheet else self._min_width(lines, header))
        self.rows = iter(self._csv_rows)

    def _min_width(self, lines: Lines, header: Header) -> int:
        """Return the fewest cells that a row may have. Some programs leave out the empty cells at a row's end."""
        if drops_empty_cells(lines, header):
            self._note("most rows are shorter than the header, and their missing last cells were read as empty")
            return max(2, (self._label_at or 0) + 1)
        return max(i for i, name in enumerate(self._names, 1) if name)

    def _is_total(self, row: list[str], label: str, has_text: bool) -> bool:
        """Whether a row is a total: its label is a word such as Total, and it has no text.

        It must also follow a row with text. Without that sign, only the last row can be one, and only if the model has
        no such class. Once a row with such a label has been kept, that label is a real class.
        """
        if not _TOTAL.fullmatch(label):
            self._follows_text = has_text
            return False
        may_be_total = not has_text and label not in self._classes_called_total
        if may_be_total and (self._follows_text or (self._csv_rows.is_last(row) and not self._is_class(label))):
            self._n_totals += 1
            return True
        self._classes_called_total.add(label)
        return False

    def add_closing_notes(self) -> None:
        if n := self._n_totals:
            self._note(f"{n:,} row{'s' * (n > 1)} of totals {'were' if n > 1 else 'was'} left out")
        elif self._csv_rows.ends_in_total:
            self._note("the last row looks like a row of totals, and was read as data")

    @property
    def n_blank_lines(self) -> int:  # type: ignore[override]
        return self._csv_rows.n_blank_lines

    def cells(self, row: list[str]) -> dict[str, str]:
        return dict(zip(self._names, row, strict=True))

    def all_cells(self, line: int, row: Any) -> list[Any]:
        return list(row)

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        label_at, cells, parse_cell, is_total = self._label_at, self.cells, self._parse_label, self._is_total
        texts, is_raw = {name for name, kind in recipe.used.items() if kind != "number"}, not recipe.makes_features

        def label_of(row: list[str]) -> Any:
            # A failed lookup leaves an error such as #N/A, which says that the label is not known.
            return None if label_at is None or row[label_at] in EXCEL_ERRORS else parse_cell(row[label_at])

        def parse(row: list[str]) -> tuple[dict[Any, Any], Any]:
            x = recipe.encode(cells(row), decimal)
            if label_at is not None and is_raw and is_total(row, row[label_at].strip(), not texts.isdisjoint(x)):
                return x, None
            return x, label_of(row)

        if not recipe.is_one_text:
            return parse
        text_at, encode_text = self._names.index(next(iter(recipe.used))), recipe.encode_text

        def parse_one_text(row: list[str]) -> tuple[dict[Any, Any], Any]:
            return encode_text(row[text_at]), label_of(row)

        return parse_one_text
