"""What a row has besides its features and its label: a weight, and cells to keep."""

import json
from typing import Any

from .._recipe import show, to_number
from ._format import Format, Request, show_names


class Asides:
    """The request's columns must be there. The recipe's column of weights may be missing."""

    def __init__(self, file: Format, request: Request, weight: str | None, decimal: str | None) -> None:
        self._file, self._request, self._weight, self._decimal = file, request, weight, decimal
        self._unseen = {*request.keep, *filter(None, [weight])}

    def of(self, record: Any) -> tuple[float, list[str]]:
        cells = self._file.cells_as_typed(record)
        if self._unseen:
            self._look_for_columns(cells)
        return self._weight_in(cells.get(self._weight)), [_as_typed(cells.get(name)) for name in self._request.keep]

    def _look_for_columns(self, cells: dict[str, Any]) -> None:
        self._unseen -= cells.keys()
        if missing := sorted(self._unseen.intersection(self._request.keep)):
            raise ValueError(f"the row has no {show_names(missing)} to keep; it has {show_names(cells)}")
        if self._unseen:
            self._request.note(f"rows that lack the column {show(self._weight)} have the weight 1")
            self._unseen.clear()

    def _weight_in(self, cell: Any) -> float:
        try:
            weight = None if cell is None else to_number(cell, self._decimal)
        except ValueError as error:
            raise ValueError(f"the weight: {error}") from None
        if weight is not None and weight < 0:
            raise ValueError(f"the weight {show(cell)} is negative")
        return 1.0 if weight is None else weight


def _as_typed(cell: Any) -> str:
    return "" if cell is None else json.dumps(cell, default=str) if isinstance(cell, bool | list | dict) else str(cell)
