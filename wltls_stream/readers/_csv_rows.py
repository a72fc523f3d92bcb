"""Split the lines below a table's header into rows of cells."""

import collections
import csv
import re
from collections.abc import Callable, Iterator
from copy import copy
from itertools import chain, islice, tee
from typing import Any

from ._csv_header import Header, dialect_for
from ._errors import MalformedRow
from ._lines import MAX_LINE_LENGTH, Line

RECENT_ROWS = 200  # More rows would tell more stray quotes from cells of several lines, and take longer to compare.
_OPENING_QUOTE = re.compile(r'(?:^|\t) *"')


class CsvRows:
    def __init__(self, lines: Iterator[Line], header: Header, note: Callable[[str], None], min_width: int) -> None:
        self._lines, self._header, self._note = tee(lines, 1)[0], header, note
        self.n_blank_lines, self._is_sheet = 0, min_width == 0
        self._width, self._min_width = len(header.cells), min_width
        self.ends_in_total = False
        self._latest: list[str] | MalformedRow | None = None
        self._recent = collections.deque[list[str]](maxlen=RECENT_ROWS)
        self._quoted, self._plain = dialect_for(header.delimiter), dialect_for(header.delimiter, csv.QUOTE_NONE)

    def __iter__(self) -> Iterator[tuple[int, list[str] | MalformedRow]]:
        header, width, cells = self._header.cells, self._width, [""]
        next_line: list[str] = []  # Short unquoted lines are fed through this to one shared reader, for speed.
        plain_rows, field_limit = csv.reader(iter(next_line.pop, None), self._plain), csv.field_size_limit()
        remember = self._recent.append
        for number, line in self._lines:
            try:
                if '"' in line or len(line) > field_limit:
                    dialect = self._quoted if self._uses_quoting(number, line) else self._plain
                    cells = self._read_multiline(line, dialect)
                else:
                    next_line.append(line)
                    cells = next(plain_rows) or [""]
            except csv.Error as error:
                cause = f"a quoted cell is not closed properly ({error}); write a quote inside it as two"
                yield number, MalformedRow(cause.replace("\t", "\\t"))
                continue
            # Blank rows are skipped, and so are the repeated headers of joined files. In a file of one column,
            # though, "" and the column's own name are values, and dropping one would misalign the predictions.
            if ((cells[0].strip() or "".join(cells).strip()) and cells != header) or (width == 1 and line.strip()):
                remember(cells)
                self._latest = cells if len(cells) == width else self._pad_or_reject(cells)
                yield number, self._latest
            else:
                self.n_blank_lines += 1
        self.ends_in_total = cells[0].strip().lower() in ("total", "totals", "grand total", "sum")

    def is_last(self, row: list[str]) -> bool:
        """Whether only blank rows follow this one. On a pipe, this waits for the next line."""
        blank = f' \t"{self._header.delimiter}'
        return row is self._latest and not any(line.strip(blank) for _, line in copy(self._lines))

    def _read_multiline(self, line: str, dialect: Any) -> list[str]:
        """Read a row from a copy of the lines, so that a stray quote fails without consuming the rows after it."""
        cells, n_lines = _read_row(line, copy(self._lines), dialect)
        if n_lines > 2 and self._are_rows([text for _, text in islice(copy(self._lines), n_lines - 2)], cells):
            raise csv.Error(f"it takes in the next {n_lines - 1:,} lines, which are rows")
        next(islice(self._lines, n_lines - 1, n_lines - 1), None)
        return cells

    def _are_rows(self, lines: list[str], opening_row: list[str]) -> bool:
        """Whether the lines inside a quoted cell all have a row's width, and one repeats a cell of a real row.

        Then the quote is a stray one, which another stray one has closed. Prose is told by the space after a comma.
        """
        delimiter = self._header.delimiter
        rows = [line.split(delimiter) for line in lines if line.strip()]
        if self._width == 1 or any(len(row) != self._width or all(c[:1] in " " for c in row[1:]) for row in rows):
            return False
        known = {pair for row in (opening_row, *self._recent) for pair in enumerate(row) if pair[1].strip()}
        return any(not known.isdisjoint(enumerate(row)) for row in rows)

    def _pad_or_reject(self, cells: list[str]) -> list[str] | MalformedRow:
        """Fit a row to the header's width. Only empty cells may be extra."""
        if len(cells) < self._min_width or "".join(cells[self._width :]).strip():
            source = "the header" if self._header.last_line else "--names"
            cause = f"the row has {len(cells)} cell{'s' * (len(cells) > 1)} and {source} has {self._width}"
            hint = f"; a cell that holds {self._header.delimiter!r} or a line break needs double quotes"
            return MalformedRow(cause + ("; name or clear the cells beside the table" if self._is_sheet else hint))
        return (cells + [""] * self._width)[: self._width]

    def _uses_quoting(self, number: int, line: str) -> bool:
        """Whether the line's quotes are CSV quoting. TSV is often unquoted, so there a malformed quote is text."""
        if self._header.delimiter != "\t" or line.count("\t") + 1 != self._width or not _OPENING_QUOTE.search(line):
            return True
        try:
            cells = _read_row(line, copy(self._lines), self._quoted)[0]
        except csv.Error:
            return False
        below = [text for _, text in islice(copy(self._lines), "".join(cells).count("\n")) if text.strip()]
        is_indented = all(text.startswith("\t") for text in below)  # A quoted stack trace has such lines.
        if self._width > 1 and not is_indented and all(text.count("\t") + 1 == self._width for text in below):
            self._note(f"the quote on line {number} was read as text, because the lines below it are whole rows")
            return False
        return len(cells) == self._width


def _read_row(line: str, following: Iterator[Line], dialect: Any) -> tuple[list[str], int]:
    """Read the row that starts with this line, and count its lines."""
    limit = csv.field_size_limit(MAX_LINE_LENGTH)  # The limit is global to the process, so it is restored at once.
    try:
        rows = csv.reader(_lines_up_to_limit(line, following), dialect)
        return next(rows) or [""], rows.line_num
    finally:
        csv.field_size_limit(limit)


def _lines_up_to_limit(first: str, following: Iterator[Line]) -> Iterator[str]:
    size = 0
    for _, line in chain([(0, first)], following):
        if (size := size + len(line) + 1) > MAX_LINE_LENGTH + 1:
            raise csv.Error(f"the row is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        yield (line.rstrip(" ") if '"' in line else line) + "\n"
