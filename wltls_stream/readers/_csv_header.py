"""Find a table's header, and with it the delimiter."""

import csv
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from .._recipe import column_name, quote
from ._errors import ReadError
from ._format import ReadOptions, quote_names
from ._lines import Lines

DELIMITERS = "\t,;|"
MAX_TITLE_LINES = 50  # Non-blank lines above the header. More would delay the error for a file that has no header.


class Header(NamedTuple):
    cells: list[str]
    delimiter: str
    first_line: int
    last_line: int  # It is 0 if the names were given, and the file has no header.

    @property
    def names(self) -> list[str]:
        return [column_name(cell) for cell in self.cells]

    @property
    def distinct_names(self) -> list[str]:
        """The names, with a number after each one that has come before, as in "currency (2)"."""
        counts, names = Counter[str](), []
        for name in self.names:
            counts[name] += 1
            names.append(f"{name} ({counts[name]})" if name and counts[name] > 1 else name)
        return names


def find_header(
    lines: Lines, required: set[str], delimiter: str | None, min_width: int, example: str = "label,text"
) -> Header:
    """Return the first row that, split at some delimiter, names every required column. Else report the closest row."""
    candidates: list[Header] = []
    number = 0
    for count in range(1, MAX_TITLE_LINES + 2):
        head = lines.head(count)
        number = next((n for n in range(number + 1, len(head) + 1) if head[n - 1].strip()), 0)
        if not number:
            break
        rows = sorted((_split_row(head, number, d) for d in delimiter or DELIMITERS), key=lambda row: -len(row.cells))
        for row in rows:
            if len(row.cells) >= min_width and required.issubset(row.distinct_names):
                return row
        candidates += rows
    if not candidates:
        raise ReadError(lines.file, None, "no header was found")
    width = len(candidates[-len(delimiter or DELIMITERS)].cells)
    best = max(candidates, key=lambda row: (len(required.intersection(row.names)), len(row.cells) >= min(width, 2)))
    if missing := sorted(required.difference(best.names)):
        cause = f"the header has no column {quote_names(missing)}; it has {quote_names(best.cells)}"
    else:
        cause = f"the header has no column to learn from, only {quote(best.cells[0])}"
    hint = "; if that is several columns, set the delimiter" * (len(best.cells) == 1)
    if required.isdisjoint(best.names):
        hint += f". If the file has no header, name its columns with --names, as in --names {example}"
    raise ReadError(lines.file, best.first_line, cause + hint)


def first_full_row(lines: Lines, delimiter: str | None) -> Header:
    """Find the header where no column's name is known: the first row that fills the table, below any titles.

    A title has one cell. If no later row begins a table of several columns, the file has one column.
    """
    head = lines.head(MAX_TITLE_LINES)
    for number in range(1, len(head) + 1):
        rows = sorted((_split_row(head, number, d) for d in delimiter or DELIMITERS), key=lambda row: -len(row.cells))
        is_first = not any(line.strip() for line in head[: number - 1])
        for row in rows:
            # A comma in a title, or in a single column of text, is told apart by the rows below it.
            if sum(map(bool, row.names)) > 1 and (delimiter or _is_as_wide_below(head, row, is_first)):
                return row
    return find_header(lines, set(), delimiter, 1)


def _widths_below(head: list[str], header: Header) -> list[int]:
    """Return the numbers of cells in the first rows below a header, apart from blank ones."""
    widths, number = list[int](), header.last_line + 1
    while number <= len(head) and len(widths) < MAX_TITLE_LINES:
        row = _split_row(head, number, header.delimiter)
        widths += [len(row.cells)] * any(row.names)
        number = row.last_line + 1
    return widths


def _is_as_wide_below(head: list[str], header: Header, is_first: bool) -> bool:
    """Whether the rows below have the header's width: the next one if it is the file's first row, and else all."""
    widths = _widths_below(head, header)
    return set(widths[:1] if is_first else widths[:-1] or widths) == {len(header.cells)}  # The last may be cut short.


def drops_empty_cells(lines: Lines, header: Header) -> bool:
    """Whether most of the first rows, and at least two, are shorter than the header."""
    widths = _widths_below(lines.head(1), header)
    return sum(1 < width < len(header.cells) for width in widths) > max(len(widths) / 2, 1)


def header_like(lines: Lines, names: list[str], options: ReadOptions) -> Header | None:
    """Give a file the names of the model's first file, if its first row then has one of the model's classes."""
    header, head = header_from_names(lines, names, options.delimiter, lambda _: None), lines.head(1)
    number = next(number for number, line in enumerate(head, 1) if line.strip())
    first = _split_row(head, number, header.delimiter)
    if (
        len(first.cells) != len(names)
        or not set(first.names).isdisjoint(options.required)
        or options.label not in header.names
    ):
        return None
    if not options.is_class(first.cells[header.names.index(options.label)].strip()):
        return None
    options.note(f"it has no header, so its columns are taken to be the model's: {quote_names(names)}")
    return header


def header_from_names(lines: Lines, names: list[str], delimiter: str | None, note: Callable[[str], None]) -> Header:
    """Choose the delimiter that gives the first rows a cell for each name. A first row of those names is a header."""
    head = lines.head(1)
    numbers = [number for number, line in enumerate(head, 1) if line.strip()][:20]
    if not numbers:
        raise ReadError(lines.file, None, "the file has no rows")
    rows = {mark: [_split_row(head, number, mark) for number in numbers] for mark in delimiter or DELIMITERS}
    fits = {mark: [len(row.cells) == len(names) for row in mark_rows] for mark, mark_rows in rows.items()}
    first = rows[max(fits, key=lambda mark: (fits[mark][0], sum(fits[mark]), len(rows[mark][0].cells)))][0]
    rivals = [mark for mark in fits if mark != first.delimiter and all(fits[mark])]
    if rivals and len(names) > 1 and first.delimiter != "\t":
        note(f"the cells were cut at {first.delimiter!r}, and {rivals[0]!r} fits as well; --delimiter chooses")
    header = Header(names, first.delimiter, 1, 0)
    return first if first.names == header.names else header


def _split_row(head: list[str], number: int, delimiter: str) -> Header:
    following = (text.rstrip(" ") + "\n" if '"' in text else text + "\n" for text in head[number - 1 :])
    rows = csv.reader(following, dialect_for(delimiter))
    try:
        return Header(next(rows), delimiter, number, number + rows.line_num - 1)
    except csv.Error:  # A title can have a stray quote.
        return Header(head[number - 1].split(delimiter), delimiter, number, number)


def dialect_for(delimiter: str, quoting: Any = csv.QUOTE_MINIMAL) -> Any:
    return csv.reader((), delimiter=delimiter, quoting=quoting, skipinitialspace=delimiter != " ", strict=True).dialect
