"""Find a table's header, and with it the delimiter."""

import csv
from collections.abc import Callable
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
    if wanted.isdisjoint(best.names):
        hint += ". If the file has no header, name its columns with --names, as in --names label,text"
    raise ReadError(lines.file, best.first_line, cause + hint)


def given_header(lines: Lines, names: list[str], delimiter: str | None, note: Callable[[str], None]) -> Header:
    """The delimiter is the one that gives the first rows a cell for each name. A header with those names is no row."""
    head = lines.head(1)
    numbers = [number for number, line in enumerate(head, 1) if line.strip()][:20]
    if not numbers:
        raise ReadError(lines.file, None, "the file has no rows")
    rows = {mark: [_row(head, number, mark) for number in numbers] for mark in delimiter or DELIMITERS}
    fits = {mark: [len(row.cells) == len(names) for row in own] for mark, own in rows.items()}
    first = rows[max(fits, key=lambda mark: (fits[mark][0], sum(fits[mark]), len(rows[mark][0].cells)))][0]
    rivals = [mark for mark in fits if mark != first.delimiter and all(fits[mark])]
    if rivals and len(names) > 1 and first.delimiter != "\t":
        note(f"the cells were cut at {first.delimiter!r}, and {rivals[0]!r} fits as well; --delimiter chooses")
    header = Header(names, first.delimiter, 1, 0)
    return first if first.names == header.names else header


def _row(head: list[str], number: int, delimiter: str) -> Header:
    following = (text.rstrip(" ") + "\n" if '"' in text else text + "\n" for text in head[number - 1 :])
    rows = csv.reader(following, dialect_for(delimiter))
    try:
        return Header(next(rows), delimiter, number, number + rows.line_num - 1)
    except csv.Error:  # A title can have a stray quote.
        return Header(head[number - 1].split(delimiter), delimiter, number, number)


def dialect_for(delimiter: str, quoting: Any = csv.QUOTE_MINIMAL) -> Any:
    return csv.reader((), delimiter=delimiter, quoting=quoting, skipinitialspace=delimiter != " ", strict=True).dialect
