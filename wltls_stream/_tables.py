"""Write users' text into tables, so that neither a spreadsheet nor a terminal acts on it."""

import contextlib
import csv
import io
import re
from collections.abc import Container, Iterable
from typing import IO, Any, NamedTuple, Protocol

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


class TableWriter(Protocol):
    def add(self, row: list[Cell]) -> None: ...
    def close(self) -> None: ...


class CsvWriter:
    def __init__(self, file: IO[bytes], header: list[str], delimiter: str) -> None:
        # Excel recognises UTF-8 only by its byte order mark.
        self._text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        # Every cell is quoted, since a spreadsheet that expects another delimiter would start a new cell inside one.
        self._rows = csv.writer(self._text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        self._decimal_mark = "," if delimiter == ";" else "."  # Semicolons are used where the comma is the mark.
        self.add(list(header))

    def add(self, row: list[Cell]) -> None:
        self._rows.writerow(map(self._spelled, row))

    def _spelled(self, cell: Cell) -> str:
        if isinstance(cell, float):
            return str(cell).replace(".", self._decimal_mark)
        return without_formula(printable(cell_text(cell), _LAYOUT + "\r"))

    def close(self) -> None:
        self._text.detach()


class WorkbookWriter:
    MAX_ROWS, MAX_CELL_LENGTH = 1_048_576, 32_767  # These are Excel's limits.

    def __init__(self, file: IO[bytes], header: list[str]) -> None:
        self._openpyxl, self._file, self._n_rows = optional("openpyxl", "excel", "an .xlsx file"), file, 0
        self._workbook = self._openpyxl.Workbook(write_only=True)
        self._sheet = self._workbook.create_sheet()
        self.add(list(header))

    def add(self, row: list[Cell]) -> None:
        self._n_rows += 1
        if self._n_rows > self.MAX_ROWS:
            raise ValueError(f"a workbook can have {self.MAX_ROWS:,} rows; write CSV or Parquet instead")
        self._sheet.append(list(map(self._typed, row)))

    def _typed(self, cell: Cell) -> Any:
        if isinstance(cell, tuple | list):
            number = self._openpyxl.cell.WriteOnlyCell(self._sheet, cell[1])
            number.number_format = cell[2]
            return number
        if not isinstance(cell, str):
            return cell
        if len(cell) > self.MAX_CELL_LENGTH:  # openpyxl would cut it short.
            limit = f"{self.MAX_CELL_LENGTH:,} characters"
            raise ValueError(f"row {self._n_rows:,} has a cell past a workbook's limit of {limit}; write CSV instead")
        text = self._openpyxl.cell.WriteOnlyCell(self._sheet, printable(cell.replace("\r\n", "\n"), _LAYOUT) or None)
        text.data_type = "s"  # openpyxl takes a text that starts with = for a formula.
        return text

    def close(self) -> None:
        self._workbook.save(self._file)


class ParquetWriter:
    ROWS_PER_GROUP = 10_000  # Larger groups compress better, and take more memory.

    def __init__(self, file: IO[bytes], header: list[str], number_columns: Container[int]) -> None:
        """The columns at those indices hold floats, and all others text."""
        arrow = self._arrow = optional("pyarrow", "parquet", "Parquet")
        self._are_numbers, self._rows = [index in number_columns for index in range(len(header))], list[list[Cell]]()
        kinds = [arrow.float64() if is_number else arrow.string() for is_number in self._are_numbers]
        self._schema = arrow.schema(list(zip(header, kinds, strict=True)))
        self._file = optional("pyarrow.parquet", "parquet", "Parquet").ParquetWriter(file, self._schema)

    def add(self, row: list[Cell]) -> None:
        pairs = zip(row, self._are_numbers, strict=True)
        self._rows.append([cell if is_number else _encodable(cell_text(cell)) or None for cell, is_number in pairs])
        if len(self._rows) == self.ROWS_PER_GROUP:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._file.write_table(
                self._arrow.table(list(map(list, zip(*self._rows, strict=True))), schema=self._schema)
            )
        self._rows = []

    def close(self) -> None:
        self._flush()
        self._file.close()


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def table_bytes(header: list[str], rows: Iterable[list[Cell]], delimiter: str | None) -> bytes:
    """Return a CSV file with that delimiter, or with None an Excel workbook."""
    file = io.BytesIO()
    table: TableWriter = CsvWriter(file, header, delimiter) if delimiter else WorkbookWriter(file, header)
    with contextlib.closing(table):
        for row in rows:
            table.add(row)
    return file.getvalue()
