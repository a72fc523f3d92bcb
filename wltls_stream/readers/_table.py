"""CSV and TSV, with a header or with given names."""

from collections import Counter
from itertools import islice
from typing import Any

from .._recipe import Recipe
from ._errors import ReadError
from ._format import Format, Parser, Request, show_names
from ._header import find_header, given_header
from ._lines import Lines
from ._rows import Rows


class Table(Format):
    pads = False  # Whether a short row ends in empty cells.

    def __init__(self, lines: Lines, request: Request) -> None:
        recipe, wanted = request.recipe, request.wanted
        if request.names is None:
            header = find_header(lines, wanted, request.delimiter, min_width=2 if request.labels and not recipe else 1)
        else:
            header = given_header(lines, request.names, request.delimiter, request.note)
            if missing := sorted(wanted.difference(header.names)):
                raise ValueError(f"the names must include {show_names(missing)}, and are {show_names(header.cells)}")
        self._names = header.names
        counts = Counter(name for name in self._names if name and (not recipe or name in wanted))
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise ReadError(lines.file, header.first_line, f"the header has {show_names(repeated)} more than once")
        if any(line.strip() for line in lines.head(1)[: header.first_line - 1]):
            request.note(f"the header is on line {header.first_line}; the lines above it were left out")
        request.check_names(self._names)
        self._label_at = self._names.index(request.label) if request.labels else None
        self._of_cell = request.labelling.of_cell
        self.delimiter = header.delimiter
        below = iter(lines)
        next(islice(below, header.last_line, header.last_line), None)
        self._rows = Rows(below, header, request.note, self.pads)
        self.records = iter(self._rows)

    @property
    def blanks(self) -> int:  # type: ignore[override]
        return self._rows.blanks

    def cells(self, record: list[str]) -> dict[str, str]:
        return dict(zip(self._names, record, strict=True))

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        label_at, cells, of_cell = self._label_at, self.cells, self._of_cell

        def parse(record: list[str]) -> tuple[dict[Any, Any], Any]:
            return recipe.encode(cells(record), decimal), None if label_at is None else of_cell(record[label_at])

        if not recipe.is_one_text:
            return parse
        text_at, encode_text = self._names.index(next(iter(recipe.used))), recipe.encode_text

        def parse_one_text(record: list[str]) -> tuple[dict[Any, Any], Any]:
            return encode_text(record[text_at]), None if label_at is None else of_cell(record[label_at])

        return parse_one_text
