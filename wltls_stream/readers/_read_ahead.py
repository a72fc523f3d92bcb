"""Read a file a second time, for evidence that its first rows lack."""

import contextlib
import dataclasses
from collections.abc import Callable, Container, Iterator
from typing import Any

from ._errors import MalformedRow, ReadError
from ._format import Format, ReadOptions
from ._open import open_format
from ._source import Source

Cells = dict[Any, Any]


@dataclasses.dataclass(frozen=True)
class ReadAhead:
    source: Source
    name: str
    options: ReadOptions
    format: str | None
    encoding: str | None

    @property
    def is_possible(self) -> bool:
        return not self.source.is_pipe

    @contextlib.contextmanager
    def rows(self) -> Iterator[Iterator[Cells]]:
        """Give the cells of every row from the first on, or none for a pipe. The main pass reports any errors."""
        with self.source.reopened() as source:
            yield iter(()) if source is None else self._cells(source)

    def evidence(self, columns: Container[str], candidates: Callable[[str], dict[str, Any]]) -> set[str]:
        """Return the readings that some cell of those columns allows alone. Two mean that the file is inconsistent.

        `candidates` gives a cell's value under each reading that it allows, such as each decimal mark.
        """
        evident: set[str] = set()
        with self.rows() as rows:
            for text in (text for cells in rows for name, text in cells.items() if name in columns):
                if isinstance(text, str) and len(found := candidates(text)) == 1:
                    evident.update(found)
                    if len(evident) > 1:
                        break
        return evident

    def _cells(self, source: Source) -> Iterator[Cells]:
        options = dataclasses.replace(self.options, note=lambda _: None)
        with contextlib.suppress(ReadError):
            file: Format = open_format(source, self.name, options, self.format, self.encoding)[1]
            for _, row in file.rows:
                if type(row) is not MalformedRow:
                    with contextlib.suppress(ValueError):
                        yield file.cells(row)
