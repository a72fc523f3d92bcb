"""Write users' text into tables, so that neither a spreadsheet nor a terminal acts on it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from ._extras import optional

# This matches controls, line separators, direction overrides and lone surrogates, but not joiners, which Persian needs.
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_SIGNED_NUMBER = re.compile(r"[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_EXACT_NUMBER = re.compile(
    r"(?=.{1,15}$)-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?"
)  # Excel shows such a number as it is typed.

Cell = str | float | None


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
        return "" if cell is None else without_formula(printable(str(cell), "\t\r\n"))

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
        if not isinstance(cell, str) or _EXACT_NUMBER.fullmatch(cell):
            return None if cell is None else float(cell)
        text = openpyxl.cell.WriteOnlyCell(sheet, printable(cell, "\t\n") or None)
        text.data_type = "s"  # openpyxl takes a text that starts with = for a formula.
        return text

    for row in rows:
        sheet.append(list(map(typed, row)))
    workbook.save(file := io.BytesIO())
    return file.getvalue()
