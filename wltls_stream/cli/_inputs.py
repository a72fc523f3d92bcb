"""The rows of a command's files, as one stream with progress and notes."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Self

from .._recipe import Recipe
from ..readers import Reader, ReadError
from ..readers._errors import StopReading
from ..readers._source import name_of
from ._output import note
from ._progress import Progress
from ._streams import WatchedFile, WatchedPipe, size_of

ROWS_BETWEEN_LOOKS = 1024  # No fewer than a reader samples, so that stopping never drops a pipe's sampled rows.

Pair = tuple[Any, Any]


class Inputs:
    """Use it as a context. `watch` is called now and then, always between rows, and returns whether to stop."""

    def __init__(
        self,
        paths: Sequence[str],
        recipe: Recipe | None,
        title: str | None,
        *,
        skip: int = 0,
        **reader_options: Any,
    ) -> None:
        if list(paths).count("-") > 1:
            raise ValueError("standard input can be read only once")
        self.recipe = recipe
        self.watch: Callable[[], bool | None] = lambda: False
        self._paths, self._skip, self._options = paths, skip, reader_options
        self._sizes = [size_of(path) for path in paths]  # A wrong name must not wait for the files before it.
        self._total_size = None if None in self._sizes else sum(filter(None, self._sizes))
        is_typed = "-" in paths and sys.stdin is not None and sys.stdin.isatty()
        self._progress = Progress(None if is_typed else title)
        self._path = paths[0]
        self._reader: Reader | None = None
        self._earlier_rows = self._earlier_bytes = self._unlabelled = self._notes_told = 0
        self._stopped = False
        self._failure: Exception | None = None

    @property
    def rows(self) -> int:
        """The rows consumed, with the skipped and the unlabelled."""
        return self._earlier_rows + (self._reader.rows if self._reader else 0)

    @property
    def unlabelled(self) -> int:
        return self._unlabelled + (self._reader.unlabelled if self._reader else 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._progress.clear()
        self._tell_notes()

    def __iter__(self) -> Iterator[Pair]:
        for path, size in zip(self._paths, self._sizes, strict=True):
            self._path = path
            try:
                yield from self._read(size)
            except (ReadError, StopReading):
                if not self._stopped:  # Otherwise the fault is only that the file was cut short.
                    raise
            if self._failure:
                raise self._failure
            if self._stopped:
                return

    def tell(self, sentence: str) -> None:
        self._progress.clear()
        note(sentence)

    def fault(self, cause: object) -> ReadError:
        """Return an error about the latest row."""
        return ReadError(name_of(self._path), self._reader.line if self._reader else None, str(cause))

    @contextmanager
    def naming_the_row(self) -> Iterator[None]:
        """Add the file and the line to the model's refusal of a row."""
        try:
            yield
        except ReadError:
            raise
        except (TypeError, ValueError) as error:
            raise self.fault(error) from None

    def _read(self, size: int | None) -> Iterator[Pair]:
        stream: Any = (WatchedPipe if size is None else WatchedFile)(self._path, self._look)
        skip = max(0, self._skip - self.rows)
        with stream, Reader(stream, recipe=self.recipe, skip=skip, **self._options) as reader:
            self._reader, self.recipe, self._notes_told = reader, reader.recipe, 0
            self._tell_notes()
            for pair in reader:
                yield pair
                yield from islice(reader, ROWS_BETWEEN_LOOKS - 1)
                self._look()
        self._tell_notes()
        self._earlier_rows, self._unlabelled, self._reader = self.rows, self.unlabelled, None
        self._earlier_bytes += reader.bytes_read

    def _look(self) -> None:
        try:
            self._tell_notes()
            done = self._earlier_bytes + (self._reader.bytes_read if self._reader else 0)
            self._progress.show(self.rows, min(1, done / self._total_size) if self._total_size else None)
            self._stopped = self._stopped or bool(self.watch())
        except OSError as error:  # Raised from here, it would pass for a fault of the file being read.
            self._stopped, self._failure = True, error
        if self._stopped:
            raise StopReading

    def _tell_notes(self) -> None:
        if self._reader:
            for sentence in self._reader.notes[self._notes_told :]:
                self.tell(f"Note: {name_of(self._path)}: {sentence}")
            self._notes_told = len(self._reader.notes)
