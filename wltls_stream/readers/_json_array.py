"""A JSON array of records. It is cut into its objects as it arrives, since the whole may be one long line."""

import re
from collections.abc import Iterator

from ._errors import ReadError, StopReading
from ._format import Request
from ._jsonl import JsonLines
from ._lines import MAX_LINE, Line, Lines

START = re.compile(r'[\s\ufeff]*\[\s*(\{\s*("|\}|$)|\]\s*$|$)')
_BETWEEN = re.compile(r"[\s\ufeff,\[\]]*")
_UP_TO_A_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}]?)', re.DOTALL)


class JsonArray(JsonLines):
    def __init__(self, lines: Lines, request: Request) -> None:
        self._request, self.records = request, _objects(lines)


def _objects(lines: Lines) -> Iterator[Line]:
    text, line, open_arrays = "", 1, 0
    start = at = depth = 0  # Where the present object starts, how far it has been read, and its open braces there.
    try:
        for more in lines.texts():
            text, at, start = text[start:] + more, at - start, 0
            while at < len(text):
                if depth == 0:
                    gap = _BETWEEN.match(text, at)[0]  # type: ignore[index]
                    line, open_arrays = line + gap.count("\n"), open_arrays + gap.count("[") - gap.count("]")
                    start = at = at + len(gap)
                    if text[at : at + 1] not in ("{", "") or open_arrays > 1:
                        raise ValueError('expected an array of objects, as in [{"label": "a", "text": "b"}]')
                found = _UP_TO_A_BRACE.match(text, at)
                assert found, "it can match nothing"
                at = found.end()
                if not found[1]:
                    break
                depth += 1 if found[1] == "{" else -1
                if depth == 0:
                    yield line, text[start:at]
                    line, start = line + text.count("\n", start, at), at
            if len(text) - start > MAX_LINE:
                raise ValueError(f"the object is longer than the limit of {MAX_LINE:,} characters")
        if depth or open_arrays:
            raise ValueError("the JSON array is cut short")
    except StopReading:
        return
    except (OSError, ValueError) as error:
        raise ReadError(lines.file, line, str(error)) from None
