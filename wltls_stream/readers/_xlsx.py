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
from .._recipe import Recipe, quote
from .._tables import SheetCell
from ._csv import Csv
from ._errors import ReadError
from ._format import Parser, ReadOptions
from ._lines import Lines

ROWS_PER_BATCH = 64  # Larger batches convert faster and take more memory.
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")  # XML cannot hold a control character, so Excel writes it like this.


class Sheet(Csv):
    is_sheet = True

    def __init__(self, lines: Lines, options: ReadOptions, stored_rows: dict[int, list[Any]]) -> None:
        super().__init__(lines, options)
        self._stored_rows = stored_rows

    def all_cells(self, line: int, row: Any) -> list[Any]:
        stored = self._stored_rows.pop(line)
        return [_typed(cell, text) for cell, text in zip(stored, row, strict=False)] + [""] * (len(row) - len(stored))

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        return super().parser(recipe, ".")  # A sheet's numbers are stored with a point in any locale.


def first_sheet(stream: IO[bytes], file: str, options: ReadOptions) -> tuple[Sheet, Lines]:
    """Open the first visible sheet that has the required columns."""
    openpyxl = optional("openpyxl", "excel", "an .xlsx file")
    with _wrap_errors():
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    sheets, errors = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"], []
    for sheet in sheets:
        stored_rows: dict[int, list[Any]] = {}
        lines = Lines(_as_csv(sheet, stored_rows if options.keeps_all else None), file)
        try:
            table = Sheet(lines, dataclasses.replace(options, delimiter=","), stored_rows)
        except ReadError as error:
            errors.append(error)
            continue
        if len(sheets) > 1:
            options.note(f"of its {len(sheets)} sheets, only {quote(sheet.title)} was read")
        return table, lines
    raise next((error for error in errors if error.line), None) or ValueError("the workbook has no rows")


@contextlib.contextmanager
def _wrap_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and other things that are unused.
            yield
    except MemoryError:
        raise
    except Exception as error:  # The archive, the XML and openpyxl each have their own exceptions.
        raise ValueError(f"it is not a whole .xlsx workbook ({quote(str(error))})") from None


def _as_csv(sheet: Any, stored_rows: dict[int, list[Any]] | None) -> Iterator[str]:
    """Yield the text. If `stored_rows` is given, each row's own cells are put there too, by its number."""
    sheet.reset_dimensions()  # Some programs state a wrong size, at which the rows would be cut off.
    rows = enumerate(sheet.iter_rows(), 1)
    while True:
        with _wrap_errors():
            batch = dict(islice(rows, ROWS_PER_BATCH))
            text = "".join(",".join(map(_csv_cell, row)) + "\n" for row in batch.values())
        if not text:
            return
        if stored_rows is not None:
            stored_rows |= {number: row for number, row in batch.items() if row}
        yield text


def _typed(cell: Any, text: str) -> str | SheetCell:
    """Return a cell so that it can be written again as it was: with its line breaks, or its type and format."""
    from openpyxl.utils.datetime import to_excel

    value = cell.value
    if value is None or isinstance(value, str):
        return _unescaped(value or "").replace("\v", "\n")
    return SheetCell(text, value if isinstance(value, int | float) else to_excel(value), cell.number_format)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def _csv_cell(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # An error such as #N/A is no value.
        return ""
    if isinstance(value, str):
        return '"' + re.sub(r"[\0\n\v\f\r]+", " ", _unescaped(value)).replace('"', '""') + '"'
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:  # Java's writers store 4000 as 4000.0.
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):  # A format such as 00000 pads a code.
        return str(value).zfill(len(cell.number_format))
    return f'"{value}"'
