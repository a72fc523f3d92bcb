"""JSON objects whose keys are the columns, either one a line or in one array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .._recipe import Recipe, column_name, quote
from ._errors import FileFault, ReadError, StopReading
from ._format import RESERVED_COLUMNS, WEIGHT_COLUMN, Format, Parser, ReadOptions, quote_names
from ._labels import json_label_text
from ._lines import MAX_LINE_LENGTH, Line, Lines

ARRAY_START = re.compile(r'[\s\ufeff]*\[\s*(\{\s*("|\}|$)|\]\s*$|$)')
_BETWEEN_OBJECTS = re.compile(r"[\s\ufeff,\[\]]*")
_UP_TO_A_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}]?)', re.DOTALL)


def _dict_of_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        repeated = next(key for key, _ in pairs if values.pop(key, pairs) is pairs)
        raise ValueError(f"the key {quote(repeated)} appears more than once")
    return values


_decode = json.JSONDecoder(object_pairs_hook=_dict_of_unique_keys, strict=False).decode
_decode_verbatim = json.JSONDecoder(parse_float=str, strict=False).decode


def _weight_column(start: str) -> str | None:
    """The server's export has weights in all of its rows or in none, so the file's start shows them."""
    return WEIGHT_COLUMN if f'"{WEIGHT_COLUMN}"' in start else None


def _taken_from(value: Any, path: list[str]) -> Any:
    """Remove and return what is at a path of keys. A list on the way goes whole, since it describes the labels."""
    key = next((key for key in value if column_name(key) == path[0]), None) if isinstance(value, dict) else None
    if key is None:
        return None
    if len(path) == 1:
        return value.pop(key)
    if isinstance(value[key], list):
        return [_taken_from(item, path[1:]) for item in value.pop(key)]
    return _taken_from(value[key], path[1:])


class JsonLines(Format):
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._options = options
        self.weight_column = _weight_column("".join(lines.head(1)))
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
        if "." in (label := self._options.label) and label not in cells:
            outer, *path = label.split(".")
            if isinstance(cells.get(outer), list | dict):
                cells[label] = _taken_from(cells, [outer, *path])
        return cells

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        options = self._options
        known = {"", options.label, *RESERVED_COLUMNS, *recipe.columns, *options.required}
        noted = matched = False

        def parse(row: str) -> tuple[dict[str, Any], Any]:
            nonlocal noted, matched
            cells = self.cells(row)
            matched = matched or not cells.keys().isdisjoint(recipe.used)
            if not noted and not known.issuperset(cells):
                new = quote_names(name for name in cells if name not in known)
                if not matched:
                    raise ValueError(f"the row has {new}, and the model learned from {quote_names(recipe.used)}")
                if not options.recipe:  # The model is being made, and a pipe could not be searched for its keys.
                    advice = "name each such key with --column, as in --column NAME=text or NAME=ignore"
                    raise FileFault(f"the first rows did not have {new}; {advice}")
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
        if isinstance(first := label[0] if isinstance(label, list) and label else label, dict) and first:
            path = quote(f"{self._options.label}.{next(iter(first))}")
            raise ValueError(
                f"the label must be a string or a number; name the key that holds it, as in --label {path}"
            )
        if isinstance(label, list):
            return label_parser.parse_list([json_label_text(item) for item in label])
        return label_parser.parse_cell(text) if (text := json_label_text(label)) else None


class JsonArray(JsonLines):
    """An array of objects. It is cut into them as it arrives, since the whole array may be one long line."""

    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._options, self.weight_column = options, _weight_column(lines.peek_text())
        self.rows = _objects(lines)


class WrappedJsonArray(JsonLines):
    """The rows are one list in an object, as in {"data": [...]}."""

    def __init__(self, rows: list[Line], options: ReadOptions) -> None:
        self._options, self.rows = options, iter(rows)
        self.weight_column = _weight_column(rows[0][1])


def _objects(lines: Lines) -> Iterator[Line]:
    """Yield each object's first line and its text. Only braces outside strings are counted; nothing is parsed."""
    text, line, open_arrays = "", 1, 0
    start = position = depth = 0  # The current object's start, how far it is read, and its open braces there.
    try:
        for more in lines.texts():
            text, position, start = text[start:] + more, position - start, 0
            while position < len(text):
                if depth == 0:
                    gap = _BETWEEN_OBJECTS.match(text, position)[0]  # type: ignore[index]
                    line, open_arrays = line + gap.count("\n"), open_arrays + gap.count("[") - gap.count("]")
                    start = position = position + len(gap)
                    if text[position : position + 1] not in ("{", "") or open_arrays > 1:
                        raise ValueError('expected an array of objects, as in [{"label": "a", "text": "b"}]')
                found = _UP_TO_A_BRACE.match(text, position)
                assert found, "the pattern matches the empty string"
                position = found.end()
                if not found[1]:
                    break
                depth += 1 if found[1] == "{" else -1
                if depth == 0:
                    yield line, text[start:position]
                    line, start = line + text.count("\n", start, position), position
            if len(text) - start > MAX_LINE_LENGTH:
                raise ValueError(f"the object is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        if depth or open_arrays:
            raise ValueError("the JSON array is cut short")
    except StopReading:
        return
    except (OSError, ValueError) as error:
        raise ReadError(lines.file, line, str(error)) from None
