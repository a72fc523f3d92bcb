"""Excel's .xlsx. A sheet is read as the CSV that it would be saved as, so its rows count as lines."""

import contextlib
import dataclasses
import datetime
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from .._extras import optional
from .._recipe import Recipe, show
from ._errors import ReadError
from ._format import Parser, Request
from ._lines import Lines
from ._table import Table

ROWS_AT_ONCE = 64


class Sheet(Table):
    pads = True

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        return super().parser(recipe, ".")  # Its numbers are stored with a point in any locale.


def first_sheet(stream: IO[bytes], file: str, request: Request) -> tuple[Sheet, Lines]:
    """The first sheet that has the wanted columns."""
    openpyxl = optional("openpyxl", "excel", "an .xlsx file")
    with _reading():
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    sheets, faults = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"], []
    for sheet in sheets:
        lines = Lines(_as_csv(sheet), file)
        try:
            table = Sheet(lines, dataclasses.replace(request, delimiter=","))
        except ReadError as error:
            faults.append(error)
            continue
        if len(sheets) > 1:
            request.note(f"of its {len(sheets)} sheets, only {show(sheet.title)} was read")
        return table, lines
    raise next((fault for fault in faults if fault.line), None) or ValueError("the workbook has no rows")


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            yield
    except MemoryError:
        raise
    except Exception as error:  # The archive, the XML and openpyxl each have their own.
        raise ValueError(f"it is not a whole .xlsx workbook ({show(str(error))})") from None


def _as_csv(sheet: Any) -> Iterator[str]:
    sheet.reset_dimensions()  # Some programs state a wrong size, at which the rows would be cut off.
    rows = sheet.iter_rows()
    while True:
        with _reading():
            text = "".join(",".join(map(_cell, row)) + "\n" for row in islice(rows, ROWS_AT_ONCE))
        if not text:
            return
        yield text


def _cell(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return '"' + re.sub(r"(_x000D_)?[\r\n]+", " ", value).replace('"', '""') + '"'
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):  # A postcode that shows its zeros.
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else f'"{value}"'
