"""What a row has besides its features and its label: a weight, and cells to keep."""

from typing import Any

from .._recipe import quote, to_number
from ._decimal_mark import DecimalMark
from ._format import RESERVED_COLUMNS, Format, ReadOptions, quote_names, verbatim


class RowMetadata:
    """Reads each row's weight and kept cells. A missing kept column is an error, and a missing weight is 1."""

    def __init__(self, file: Format, options: ReadOptions, weight: str | None, decimal: DecimalMark) -> None:
        self._file, self._options, self._weight, self._decimal = file, options, weight, decimal
        self._unseen_columns = {*options.keep, *filter(None, [weight])}.difference(RESERVED_COLUMNS)

    def read(self, line: int, row: Any) -> tuple[float, list[Any]]:
        cells = self._file.verbatim_cells(row)
        if self._unseen_columns:
            self._check_columns(cells)
        kept = (
            self._file.all_cells(line, row)
            if self._options.keeps_all
            else [verbatim(cells.get(name)) for name in self._options.keep]
        )
        return self._parse_weight(cells.get(self._weight)), kept

    def _check_columns(self, cells: dict[str, Any]) -> None:
        self._unseen_columns -= cells.keys()
        if missing := sorted(self._unseen_columns.intersection(self._options.keep)):
            raise ValueError(f"the row has no {quote_names(missing)} to keep; it has {quote_names(cells)}")
        if self._unseen_columns:
            self._options.note(f"rows that lack the column {quote(self._weight)} have the weight 1")
            self._unseen_columns.clear()

    def _parse_weight(self, cell: Any) -> float:
        try:
            weight = None if cell is None else to_number(cell, self._decimal.mark)
        except ValueError as error:
            raise ValueError(f"the weight: {error}") from None
        if weight is not None and weight < 0:
            raise ValueError(f"the weight {quote(cell)} is negative")
        return 1.0 if weight is None else weight
