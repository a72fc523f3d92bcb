"""The rows below a header, as `csv` reads them."""

import csv
import re
from collections.abc import Callable, Iterator
from copy import copy
from itertools import chain, islice, tee
from typing import Any

from ._errors import Broken
from ._header import Header, dialect_for
from ._lines import MAX_LINE, Line

_OPENING_QUOTE = re.compile(r'(?:^|\t) *"')


class Rows:
    def __init__(self, lines: Iterator[Line], header: Header, note: Callable[[str], None], pads: bool) -> None:
        self._lines, self._header, self._note = tee(lines, 1)[0], header, note
        self.blanks = 0
        self._width = len(header.cells)
        self._named_width = 0 if pads else max(i for i, name in enumerate(header.names, 1) if name)
        self._quoted, self._plain = dialect_for(header.delimiter), dialect_for(header.delimiter, csv.QUOTE_NONE)

    def __iter__(self) -> Iterator[tuple[int, list[str] | Broken]]:
        header, width, cells = self._header.cells, self._width, [""]
        slot: list[str] = []  # Most lines are short and plain, and share one reader.
        plain_rows, short = csv.reader(iter(slot.pop, None), self._plain), csv.field_size_limit()
        for number, line in self._lines:
            try:
                if '"' in line or len(line) > short:
                    cells = self._spanning(line, self._quoted if self._is_quoted(number, line) else self._plain)
                else:
                    slot.append(line)
                    cells = next(plain_rows) or [""]
            except csv.Error as error:
                cause = f"a quoted cell is not closed properly ({error}); write a quote inside it as two"
                yield number, Broken(cause.replace("\t", "\\t"))
                continue
            # Blank rows are not rows, nor is the header again where files were joined. In a single
            # column, though, "" and the column's own name are values, and dropping one would shift the predictions.
            if ((cells[0].strip() or "".join(cells).strip()) and cells != header) or (width == 1 and line.strip()):
                yield number, cells if len(cells) == width else self._fit(cells)
            else:
                self.blanks += 1
        if cells[0].strip().lower() in ("total", "totals", "grand total", "sum"):
            self._note("the last row looks like a row of totals, and was read as data")

    def _spanning(self, line: str, dialect: Any) -> list[str]:
        """It reads ahead, so that a stray quote does not take the rows after it along."""
        cells, n_lines = _row(line, copy(self._lines), dialect)
        next(islice(self._lines, n_lines - 1, n_lines - 1), None)
        return cells

    def _fit(self, cells: list[str]) -> list[str] | Broken:
        if len(cells) < self._named_width or "".join(cells[self._width :]).strip():
            source = "the header" if self._header.last_line else "--names"
            cause = f"the row has {len(cells)} cell{'s' * (len(cells) > 1)} and {source} has {self._width}"
            hint = f"; a cell that holds {self._header.delimiter!r} or a line break needs double quotes"
            return Broken(cause + hint)
        return (cells + [""] * self._width)[: self._width]

    def _is_quoted(self, number: int, line: str) -> bool:
        """TSV is often written with no quoting at all, so there a quote that makes no proper cell is only text."""
        if self._header.delimiter != "\t" or line.count("\t") + 1 != self._width or not _OPENING_QUOTE.search(line):
            return True
        try:
            cells = _row(line, copy(self._lines), self._quoted)[0]
        except csv.Error:
            return False
        below = [text for _, text in islice(copy(self._lines), "".join(cells).count("\n")) if text.strip()]
        is_indented = all(text.startswith("\t") for text in below)  # As a stack trace is.
        if self._width > 1 and not is_indented and all(text.count("\t") + 1 == self._width for text in below):
            self._note(f"the quote on line {number} was read as text, because the lines below it are whole rows")
            return False
        return len(cells) == self._width


def _row(line: str, following: Iterator[Line], dialect: Any) -> tuple[list[str], int]:
    """Read the row that starts with this line, and count its lines."""
    limit = csv.field_size_limit(MAX_LINE)  # The setting is the whole process's, so it is raised only briefly.
    try:
        rows = csv.reader(_bounded(line, following), dialect)
        return next(rows) or [""], rows.line_num
    finally:
        csv.field_size_limit(limit)


def _bounded(first: str, following: Iterator[Line]) -> Iterator[str]:
    size = 0
    for _, line in chain([(0, first)], following):
        if (size := size + len(line) + 1) > MAX_LINE + 1:
            raise csv.Error(f"the row is longer than the limit of {MAX_LINE:,} characters")
        yield (line.rstrip(" ") if '"' in line else line) + "\n"
