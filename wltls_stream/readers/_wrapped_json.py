"""Find the rows of a JSON file that is one object around a list of them, as in {"data": [...]}."""

import json
import re

from .._recipe import column_name, quote
from ._format import ReadOptions, quote_names
from ._lines import MAX_LINE_LENGTH, Line, Lines

MAX_LENGTH = 200_000_000  # In characters. Such a file is loaded whole.
_OBJECT_START = re.compile(r"[\s\ufeff]*\{")
_LIST_OF_OBJECTS = re.compile(r'"\s*:\s*(\[\s*\{)')
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_decode_at = json.JSONDecoder(strict=False).raw_decode


def wrapped_rows(lines: Lines, options: ReadOptions) -> list[Line] | None:
    """Return each row's line and text, or None if the file is anything else, such as JSON Lines."""
    start = lines.peek_text()
    if not (opening := _OBJECT_START.match(start)) or not _LIST_OF_OBJECTS.search(start):
        return None
    first_line = lines.peek_more(lambda more: "\n" in more.lstrip(), MAX_LENGTH)[opening.end() - 1 :].partition("\n")[0]
    try:
        if _is_row(_decode_at(first_line)[0], options):
            return None
    except (ValueError, RecursionError):
        pass  # The object goes on past its first line.
    text = lines.peek_more(lambda _: False, MAX_LENGTH)
    try:
        lists, end = _lists_of_objects(text, opening.end())
        is_one_row = (
            len(text) < MAX_LINE_LENGTH
            and options.required
            and _is_row(_decode_at(text, opening.end() - 1)[0], options)
        )
    except (ValueError, RecursionError):
        return None  # It is broken, which is reported with its line when it is read as JSON Lines.
    if text[end:].strip() or not lists or is_one_row:
        return None
    if len(lists) > 1:
        cause = f"the file is one JSON object, with several lists of rows, {quote_names(lists)}"
        raise ValueError(f"{cause}; save the rows as an array, or one to a line")
    ((key, spans),) = lists.items()
    options.note(f"the rows were taken from the list {quote(key)}")
    rows, line, counted = [], 1, 0
    for first, last in spans:
        line, counted = line + text.count("\n", counted, first), first
        rows.append((line, text[first:last]))
    return rows


def _is_row(outer: dict, options: ReadOptions) -> bool:
    """Whether an object is itself a row, and not a wrapper around a list of rows.

    It is a row if no column is required, or if it holds no list of objects. Otherwise it must have a required column.
    If one of its lists has objects with all the required columns too, it must also have two values that are not lists.
    """
    wanted = {name.partition(".")[0] for name in options.required}
    firsts = [value[0] for value in outer.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if not (firsts and wanted):
        return True
    has_rows = any(len(first) > 1 and wanted.issubset(map(column_name, first)) for first in firsts)
    n_own = sum(not isinstance(value, list) for value in outer.values())
    return not wanted.isdisjoint(map(column_name, outer)) and (not has_rows or n_own > 1)


def _lists_of_objects(text: str, at: int) -> tuple[dict[str, list[tuple[int, int]]], int]:
    """Return the spans of the objects in each list, by its key, and the outer object's end. `at` follows its brace."""

    def skip(position: int) -> int:
        return _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]

    lists: dict[str, list[tuple[int, int]]] = {}
    while not text.startswith("}", at := skip(at)):
        key, at = _decode_at(text, at)
        if not (text.startswith("[", at := skip(at)) and text.startswith("{", skip(at + 1))):
            at = _decode_at(text, at)[1]
            continue
        at, spans = at + 1, lists.setdefault(str(key), [])
        while not text.startswith("]", first := skip(at)):
            spans.append((first, at := _decode_at(text, first)[1]))
        at = first + 1
    return lists, at + 1
