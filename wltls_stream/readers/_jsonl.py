"""JSON Lines: one object a line, whose keys are the columns."""

import json
from typing import Any

from .._recipe import Recipe, column_name, quote
from ._format import Format, Parser, ReadOptions, quote_names
from ._labels import json_label_text
from ._lines import Lines


def _dict_of_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        repeated = next(key for key, _ in pairs if values.pop(key, pairs) is pairs)
        raise ValueError(f"the key {quote(repeated)} appears more than once")
    return values


_decode = json.JSONDecoder(object_pairs_hook=_dict_of_unique_keys, strict=False).decode
_decode_verbatim = json.JSONDecoder(parse_float=str, strict=False).decode


class JsonLines(Format):
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._options = options
        self.rows = self._data_lines(lines, "//")

    def verbatim_cells(self, row: str) -> dict[str, Any]:
        return self.cells(row, _decode_verbatim)

    def cells(self, row: str, decode: Any = _decode) -> dict[str, Any]:
        try:
            parsed = decode(row)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            raise ValueError(f"expected one whole JSON object a line ({cause})") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        if not isinstance(parsed, dict):
            raise ValueError(f"expected one JSON object a line, not {quote(row)}")
        cells = {column_name(key): value for key, value in parsed.items()}
        if len(cells) < len(parsed):
            return _dict_of_unique_keys([(column_name(key), value) for key, value in parsed.items()])
        return cells

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        options = self._options
        known = {"", options.label, *recipe.columns, *options.required}
        noted = matched = False

        def parse(row: str) -> tuple[dict[str, Any], Any]:
            nonlocal noted, matched
            cells = self.cells(row)
            matched = matched or not cells.keys().isdisjoint(recipe.used)
            if not noted and not known.issuperset(cells):
                new = quote_names(name for name in cells if name not in known)
                if not matched:
                    raise ValueError(f"the row has {new}, and the model learned from {quote_names(recipe.used)}")
                options.note(f"keys that the model's first rows did not have were left out, starting with {new}")
                noted = True
            return recipe.encode(cells, decimal), self._label(cells, row) if options.labels else None

        return parse

    def _label(self, cells: dict[str, Any], row: str) -> Any:
        label, label_parser = cells.get(self._options.label), self._options.label_parser
        if isinstance(label, str) and label.isascii():
            return label_parser.parse_cell(label)
        if isinstance(label, float) or (isinstance(label, list) and float in map(type, label)):
            label = self.verbatim_cells(row)[self._options.label]  # The label 1.10 must not become 1.1.
        if isinstance(label, dict) and "0" in label:
            raise ValueError('the label is a whole column; from pandas, write to_json(orient="records")')
        if isinstance(label, list):
            return label_parser.parse_list([json_label_text(item) for item in label])
        return label_parser.parse_cell(text) if (text := json_label_text(label)) else None
