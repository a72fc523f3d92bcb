"""Write users' text into tables, so that neither a spreadsheet nor a terminal acts on it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ._extras import optional

# This matches controls, line separators, direction overrides and lone surrogates, but not joiners, which Persian needs.
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# An amount or a telephone number may have a sign. Without letters, brackets or operators it can run nothing.
_SIGNED_NUMBER = re.compile(r"[-+][$£€¥]?[0-9., ]*([0-9][eE][-+]?[0-9]+|[%$£€¥])?")
_LAYOUT = "\t\n\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # A file's cell may keep these.


class SheetCell(NamedTuple):
    """A workbook's cell that is no text. A date or a duration is its number of days, with a format that shows it."""

    text: str
    value: float | bool
    number_format: str


Cell = str | float | SheetCell | list[Any] | None  # A SheetCell is a list after it has been stored as JSON.


def cell_text(cell: Cell) -> str:
    return "" if cell is None else cell[0] if isinstance(cell, tuple | list) else str(cell)


def printable(text: str, allowed: str = "") -> str:
    """Spell out control characters, apart from the allowed ones."""
    return CONTROL.sub(lambda match: match[0] if match[0] in allowed else ascii(match[0])[1:-1], text)


def without_formula(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text) else text


def table_bytes(rows: Iterable[list[Cell]], delimiter: str | None) -> bytes:
    """Return a CSV file with that delimiter, or with None an Excel workbook."""
    return _workbook(rows) if delimiter is None else _csv(rows, delimiter)


def _csv(rows: Iterable[list[Cell]], delimiter: str) -> bytes:
    def spelled(cell: Cell) -> str:
        if isinstance(cell, float) and delimiter == ";":  # Semicolons are used where the comma is the decimal mark.
            return str(cell).replace(".", ",")
        return without_formula(printable(cell_text(cell), _LAYOUT + "\r"))

    # Every cell is quoted, since a spreadsheet that expects another delimiter would start a new cell inside one.
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(
        map(spelled, row) for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # Excel recognises UTF-8 only by its byte order mark.


def _workbook(rows: Iterable[list[Cell]]) -> bytes:
    openpyxl = optional("openpyxl", "excel", "an .xlsx file")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def typed(cell: Cell) -> Any:
        if isinstance(cell, tuple | list):
            number = openpyxl.cell.WriteOnlyCell(sheet, cell[1])
            number.number_format = cell[2]
            return number
        if not isinstance(cell, str):
            return cell
        text = openpyxl.cell.WriteOnlyCell(sheet, printable(cell, _LAYOUT) or None)
        text.data_type = "s"  # openpyxl takes a text that starts with = for a formula.
        return text

    for row in rows:
        sheet.append(list(map(typed, row)))
    workbook.save(file := io.BytesIO())
    return file.getvalue()
