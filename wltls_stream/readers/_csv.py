"""CSV and TSV, with a header or with given names."""

from collections import Counter
from itertools import islice
from typing import Any

from .._recipe import Recipe
from ._csv_header import find_header, first_full_row, header_from_names
from ._csv_rows import CsvRows
from ._errors import ReadError
from ._format import Format, Parser, ReadOptions, quote_names
from ._lines import Lines


class Csv(Format):
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        recipe, required = options.recipe, options.required
        if options.names is None and options.keeps_all and not required:
            header = first_full_row(lines, options.delimiter)
        elif options.names is None:
            min_width = 2 if options.labels and not recipe else 1  # A new model needs a column besides the label.
            header = find_header(lines, required, options.delimiter, min_width)
        else:
            header = header_from_names(lines, options.names, options.delimiter, options.note)
            if missing := sorted(required.difference(header.names)):
                raise ValueError(f"the names must include {quote_names(missing)}, and are {quote_names(header.cells)}")
        self._names = header.names
        counts = Counter(name for name in self._names if name and (not recipe or name in required))
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise ReadError(lines.file, header.first_line, f"the header has {quote_names(repeated)} more than once")
        if any(line.strip() for line in lines.head(1)[: header.first_line - 1]):
            options.note(f"the header is on line {header.first_line}; the lines above it were left out")
        options.note_unknown_columns(self._names)
        self._label_at = self._names.index(options.label) if options.labels else None
        self._parse_label = options.label_parser.parse_cell
        self.header, self.delimiter = header.cells, header.delimiter
        below = iter(lines)
        next(islice(below, header.last_line, header.last_line), None)
        self._csv_rows = CsvRows(below, header, options.note, self.is_sheet)
        self.rows = iter(self._csv_rows)

    @property
    def n_blank_lines(self) -> int:  # type: ignore[override]
        return self._csv_rows.n_blank_lines

    def cells(self, row: list[str]) -> dict[str, str]:
        return dict(zip(self._names, row, strict=True))

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        label_at, cells, parse_cell = self._label_at, self.cells, self._parse_label

        def parse(row: list[str]) -> tuple[dict[Any, Any], Any]:
            return recipe.encode(cells(row), decimal), None if label_at is None else parse_cell(row[label_at])

        if not recipe.is_one_text:
            return parse
        text_at, encode_text = self._names.index(next(iter(recipe.used))), recipe.encode_text

        def parse_one_text(row: list[str]) -> tuple[dict[Any, Any], Any]:
            return encode_text(row[text_at]), None if label_at is None else parse_cell(row[label_at])

        return parse_one_text
