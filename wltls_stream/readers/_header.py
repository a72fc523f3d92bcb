"""Find a table's header, and with it the delimiter."""

import csv
from typing import Any, NamedTuple

from .._recipe import column_name, show
from ._errors import ReadError
from ._format import show_names
from ._lines import Lines

DELIMITERS = "\t,;|"
MAX_TITLE = 50  # lines above the header that are not blank


class Header(NamedTuple):
    cells: list[str]
    delimiter: str
    first_line: int
    last_line: int

    @property
    def names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]


def find_header(lines: Lines, wanted: set[str], delimiter: str | None, min_width: int) -> Header:
    """Return the first row that names every wanted column. Unlike counting delimiters, text cannot mislead this."""
    candidates: list[Header] = []
    number = 0
    for count in range(1, MAX_TITLE + 2):
        head = lines.head(count)
        number = next((n for n in range(number + 1, len(head) + 1) if head[n - 1].strip()), 0)
        if not number:
            break
        rows = sorted((_row(head, number, d) for d in delimiter or DELIMITERS), key=lambda row: -len(row.cells))
        for row in rows:
            if len(row.cells) >= min_width and wanted.issubset(row.names):
                return row
        candidates += rows
    if not candidates:
        raise ReadError(lines.file, None, "no header was found")
    width = len(candidates[-len(delimiter or DELIMITERS)].cells)
    best = max(candidates, key=lambda row: (len(wanted.intersection(row.names)), len(row.cells) >= min(width, 2)))
    if missing := sorted(wanted.difference(best.names)):
        cause = f"the header has no column {show_names(missing)}; it has {show_names(best.cells)}"
    else:
        cause = f"the header has no column to learn from, only {show(best.cells[0])}"
    hint = "; if that is several columns, set the delimiter" * (len(best.cells) == 1)
    raise ReadError(lines.file, best.first_line, cause + hint)


def _row(head: list[str], number: int, delimiter: str) -> Header:
    following = (text.rstrip(" ") + "\n" if '"' in text else text + "\n" for text in head[number - 1 :])
    rows = csv.reader(following, dialect_for(delimiter))
    try:
        return Header(next(rows), delimiter, number, number + rows.line_num - 1)
    except csv.Error:  # A title can have a stray quote.
        return Header(head[number - 1].split(delimiter), delimiter, number, number)


def dialect_for(delimiter: str, quoting: Any = csv.QUOTE_MINIMAL) -> Any:
    return csv.reader((), delimiter=delimiter, quoting=quoting, skipinitialspace=delimiter != " ", strict=True).dialect
