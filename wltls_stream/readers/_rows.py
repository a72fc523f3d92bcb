"""Split the lines below a header into rows of cells."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain

from ._errors import ReadError
from ._header import Header
from ._lines import MAX_LINE, Line


class Rows:
    """Only a line in which a cell starts with a quote goes through `csv`; `str.split` reads the rest the same."""

    def __init__(self, lines: Iterator[Line], header: Header, file: str, note: Callable[[str], None]) -> None:
        self._lines, self._header, self._file, self._note = lines, header, file, note
        self._width = len(header.cells)
        self._named_width = max(i for i, name in enumerate(header.names, 1) if name)
        self._put_back: deque[Line] = deque()
        delimiter = header.delimiter
        self._dialect = csv.reader((), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True).dialect

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        delimiter, header, width, put_back = self._header.delimiter, self._header.cells, self._width, self._put_back
        lines, cells = self._lines, header
        while True:
            for number, line in lines:
                cells = line.split(delimiter)
                quoted = '"' in line and any(cell.lstrip(" ").startswith('"') for cell in cells)
                if quoted:
                    cells = self._unquote(number, line, cells)
                # Blank rows are not rows, nor is the header again where files were joined. In a single
                # column, though, "" and the column's own name are values, and dropping one would shift the predictions.
                if ((cells[0].strip() or "".join(cells).strip()) and cells != header) or (width == 1 and line.strip()):
                    yield number, cells if len(cells) == width else self._fit(number, cells)
                if quoted and put_back:
                    lines = chain(self._take_back(), self._lines)
                    break
            else:
                if cells[0].strip().lower() in ("total", "totals", "grand total", "sum"):
                    self._note("the last row looks like a row of totals, and was read as data")
                return

    def _take_back(self) -> Iterator[Line]:
        while self._put_back:
            yield self._put_back.popleft()

    def _fit(self, number: int, cells: list[str]) -> list[str]:
        if len(cells) < self._named_width or "".join(cells[self._width :]).strip():
            cause = f"the row has {len(cells)} cell{'s' * (len(cells) > 1)} and the header has {self._width}"
            hint = f"; a cell that holds {self._header.delimiter!r} or a line break needs double quotes"
            raise ReadError(self._file, number, cause + hint)
        return (cells + [""] * self._width)[: self._width]

    def _unquote(self, number: int, line: str, as_typed: list[str]) -> list[str]:
        taken: list[Line] = []
        # TSV is often written with no quoting at all, so there a quote may be only text.
        may_be_text = self._header.delimiter == "\t" and len(as_typed) == self._width
        limit = csv.field_size_limit()
        try:
            cells = next(csv.reader(self._continue(line, taken, limit), self._dialect))
        except csv.Error as error:
            if not may_be_text:
                cause = f"a quoted cell is not closed properly ({error}); write a quote inside it as two"
                raise ReadError(self._file, number, cause.replace("\t", "\\t")) from None
        else:
            if not may_be_text or (len(cells) == self._width and not self._are_whole_rows(taken)):
                return cells
            if taken:
                self._note(f"the quote on line {number} was read as text, because the lines below it are whole rows")
        finally:
            if csv.field_size_limit() != limit:
                csv.field_size_limit(limit)
        self._put_back.extendleft(reversed(taken))
        return as_typed

    def _are_whole_rows(self, lines: list[Line]) -> bool:
        return self._width > 1 and {line.count("\t") + 1 for _, line in lines if line.strip()} == {self._width}

    def _continue(self, line: str, taken: list[Line], field_limit: int) -> Iterator[str]:
        size = 0
        while (size := size + len(line) + 1) <= MAX_LINE + 1:
            if size >= field_limit:
                csv.field_size_limit(MAX_LINE)  # the setting is the whole process's, so it is raised only briefly
            yield line.rstrip(" ") + "\n"
            following = self._put_back.popleft() if self._put_back else next(self._lines, None)
            if following is None:
                return
            taken.append(following)
            line = following[1]
        raise csv.Error(f"the row is longer than the limit of {MAX_LINE:,} characters")
