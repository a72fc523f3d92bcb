"""A JSON array of records. It is cut into its objects as it arrives, since the whole may be one long line."""

import re
from collections.abc import Iterator

from ._errors import ReadError, StopReading
from ._format import ReadOptions
from ._jsonl import JsonLines
from ._lines import MAX_LINE_LENGTH, Line, Lines

ARRAY_START = re.compile(r'[\s\ufeff]*\[\s*(\{\s*("|\}|$)|\]\s*$|$)')
_BETWEEN_OBJECTS = re.compile(r"[\s\ufeff,\[\]]*")
_UP_TO_A_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}]?)', re.DOTALL)


class JsonArray(JsonLines):
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._options, self.rows = options, _objects(lines)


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
