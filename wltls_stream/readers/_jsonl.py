"""JSON Lines: one object a line, whose keys are the columns."""

import json
from typing import Any

from .._recipe import Recipe, column_name, show
from ._format import Format, Parser, Request, show_names
from ._labels import spelled
from ._lines import Lines


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        repeated = next(key for key, _ in pairs if values.pop(key, pairs) is pairs)
        raise ValueError(f"the key {show(repeated)} appears more than once")
    return values


_decode = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False).decode
_decode_as_typed = json.JSONDecoder(parse_float=str, strict=False).decode


class JsonLines(Format):
    def __init__(self, lines: Lines, request: Request) -> None:
        self._request = request
        self.records = self._filled(lines, "//")

    def cells_as_typed(self, record: str) -> dict[str, Any]:
        return self.cells(record, _decode_as_typed)

    def cells(self, record: str, decode: Any = _decode) -> dict[str, Any]:
        try:
            row = decode(record)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            raise ValueError(f"expected one whole JSON object a line ({cause})") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        if not isinstance(row, dict):
            raise ValueError(f"expected one JSON object a line, not {show(record)}")
        cells = {column_name(key): value for key, value in row.items()}
        return cells if len(cells) == len(row) else _without_repeats([(column_name(k), v) for k, v in row.items()])

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        request = self._request
        known = {"", request.label, *recipe.columns, *request.wanted}
        noted = matched = False

        def parse(record: str) -> tuple[dict[str, Any], Any]:
            nonlocal noted, matched
            cells = self.cells(record)
            matched = matched or not cells.keys().isdisjoint(recipe.used)
            if not noted and not known.issuperset(cells):
                new = show_names(name for name in cells if name not in known)
                if not matched:
                    raise ValueError(f"the row has {new}, and the model learned from {show_names(recipe.used)}")
                request.note(f"keys that the model's first rows did not have were left out, starting with {new}")
                noted = True
            return recipe.encode(cells, decimal), self._label(cells, record) if request.labels else None

        return parse

    def _label(self, cells: dict[str, Any], record: str) -> Any:
        label, labelling = cells.get(self._request.label), self._request.labelling
        if isinstance(label, str) and label.isascii():
            return labelling.of_cell(label)
        if isinstance(label, float) or (isinstance(label, list) and float in map(type, label)):
            label = self.cells_as_typed(record)[self._request.label]  # 1.10 is not 1.1
        if isinstance(label, dict) and "0" in label:
            raise ValueError('the label is a whole column; from pandas, write to_json(orient="records")')
        if isinstance(label, list):
            return labelling.of_list([spelled(item) for item in label])
        return labelling.of_cell(text) if (text := spelled(label)) else None
