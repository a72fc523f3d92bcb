"""The rows of a command's files, as one stream with progress and notes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

from .._recipe import Recipe
from ..readers import Reader, ReadError
from ..readers._errors import RowError, StopReading
from ..readers._source import name_of
from ._output import note
from ._progress import Progress
from ._streams import WatchedFile, WatchedPipe, size_of

ROWS_BETWEEN_LOOKS = 1024  # No fewer than a reader samples, so that stopping never drops a pipe's sampled rows.
BAD_ROWS_SHOWN = 10

Pair = tuple[Any, Any]


class Place(NamedTuple):
    """Where a row came from, and what came with it."""

    path: str
    line: int | None
    row: int
    weight: float
    kept: list[str]


class Inputs:
    """Use it as a context. `watch` is called now and then, always between rows, and returns whether to stop.

    Faults in the first `excused` rows are ignored. `on_bad_row` gets the number and the fault of a row that is skipped.
    """

    def __init__(
        self,
        paths: Sequence[str],
        recipe: Recipe | None,
        title: str | None,
        *,
        bad_rows: str = "error",
        excused: int = 0,
        shift_indices: bool | None = None,
        **reader_options: Any,
    ) -> None:
        if list(paths).count("-") > 1:
            raise ValueError("standard input can be read only once")
        self.recipe, self.shift_indices, self.skips_bad_rows = recipe, shift_indices, bad_rows == "skip"
        self.watch: Callable[[], bool | None] = lambda: False
        self.on_bad_row: Callable[[int, ReadError], None] = lambda row, error: None
        self.bad = 0
        self.is_stopped = False
        self._paths, self._excused, self._options = paths, excused, reader_options
        self._sizes = [size_of(path) for path in paths]  # A wrong name must not wait for the files before it.
        self._total_size = None if None in self._sizes else sum(filter(None, self._sizes))
        is_typed = "-" in paths and sys.stdin is not None and sys.stdin.isatty()
        self._progress = Progress(None if is_typed else title)
        self._path = paths[0]
        self._reader: Reader | None = None
        self._replayed: Place | None = None
        self._earlier_rows = self._earlier_bytes = self._unlabelled = self._notes_told = 0
        self._failure: Exception | None = None

    @property
    def rows(self) -> int:
        """The rows consumed, with the bad and the unlabelled."""
        return self._earlier_rows + (self._reader.rows if self._reader else 0)

    @property
    def unlabelled(self) -> int:
        return self._unlabelled + (self._reader.unlabelled if self._reader else 0)

    @property
    def place(self) -> Place:
        """That of the latest row."""
        if self._replayed or (reader := self._reader) is None:
            return self._replayed or Place(self._path, None, self.rows, 1.0, [])
        return Place(self._path, reader.line, self.rows, reader.weight, reader.kept)

    @property
    def weight(self) -> float:
        return (self._replayed or self._reader or self.place).weight

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *exception: object) -> None:
        self._progress.clear()
        self._tell_notes()
        if self.bad and not failure:
            self.tell(f"Note: {self.bad:,} bad row{'s were' if self.bad > 1 else ' was'} skipped")

    def __iter__(self) -> Iterator[Pair]:
        for path, size in zip(self._paths, self._sizes, strict=True):
            self._path = path
            try:
                yield from self._read(size)
            except (ReadError, StopReading) as error:
                if not self.is_stopped:  # Otherwise the fault is only that the file was cut short.
                    raise _with_advice(error) if isinstance(error, RowError) else error from None
            if self._failure:
                raise self._failure
            if self.is_stopped:
                return

    def replay(self, rows: Iterable[tuple[Pair, Place]]) -> Iterator[Pair]:
        """Yield rows that were held back, each as the latest."""
        before = self._replayed
        for pair, self._replayed in rows:
            yield pair
        self._replayed = before

    def look(self, rows: int, share: float | None) -> bool:
        """Show that progress, call `watch`, and return whether to stop."""
        self._tell_notes()
        self._progress.show(rows, share)
        self.is_stopped = self.is_stopped or bool(self.watch())
        return self.is_stopped

    def tell(self, sentence: str) -> None:
        self._progress.clear()
        note(sentence)

    def fault(self, cause: object) -> ReadError:
        """Return an error about the latest row."""
        return ReadError(name_of(self.place.path), self.place.line, str(cause))

    def refuse(self, cause: Exception) -> None:
        """Raise the model's refusal of the latest row with its file and line, or skip that row."""
        self._skip(self.place.row, self.fault(cause))

    def _skip(self, row: int, error: ReadError) -> None:
        if row <= self._excused:
            return
        if not self.skips_bad_rows:
            raise _with_advice(error) from None
        self.bad += 1
        if self.bad <= BAD_ROWS_SHOWN:
            self.tell(f"Skipped: {error}")
        self.on_bad_row(row, error)

    def _read(self, size: int | None) -> Iterator[Pair]:
        stream: Any = (WatchedPipe if size is None else WatchedFile)(self._path, self._look)
        goes_on = self.skips_bad_rows or self.rows < self._excused
        on_bad_row = (lambda error: self._skip(self.rows, error)) if goes_on else None
        with stream, Reader(stream, recipe=self.recipe, on_bad_row=on_bad_row, **self._options) as reader:
            self._reader, self.recipe, self._notes_told = reader, reader.recipe, 0
            self._tell_notes()
            for pair in reader:
                yield pair
                yield from islice(reader, ROWS_BETWEEN_LOOKS - 1)
                self._look()
        self._tell_notes()
        self._earlier_rows, self._unlabelled, self._reader = self.rows, self.unlabelled, None
        self._earlier_bytes += size or 0

    def _look(self) -> None:
        try:
            done = self._earlier_bytes + (self._reader.bytes_read if self._reader else 0)
            self.look(self.rows, min(1, done / self._total_size) if self._total_size else None)
        except OSError as error:  # Raised from here, it would pass for a fault of the file being read.
            self.is_stopped, self._failure = True, error
        if self.is_stopped:
            raise StopReading

    def _tell_notes(self) -> None:
        if self._reader:
            for sentence in self._reader.notes[self._notes_told :]:
                self.tell(f"Note: {name_of(self._path)}: {sentence}")
            self._notes_told = len(self._reader.notes)


def _with_advice(error: ReadError) -> ReadError:
    return ReadError(error.file, error.line, f"{error.cause}. --bad-rows skip goes on past such rows")
