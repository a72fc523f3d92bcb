"""The rows of a command's files, as one stream with progress and notes."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

from .._recipe import Recipe
from ..readers import Reader, ReadError
from ..readers._errors import NO_ROWS, RowError, StopReading
from ..readers._folder import Folder, is_folder
from ..readers._source import source_name
from ._output import note
from ._polling_streams import PollingFile, PollingPipe, regular_file_size
from ._progress import Progress

ROWS_PER_POLL = 1024  # It must exceed the rows that a reader samples, or stopping could drop a pipe's sampled rows.
BAD_ROWS_SHOWN = 10

Pair = tuple[Any, Any]


class RowInfo(NamedTuple):
    """A row's position, its weight and its kept cells."""

    path: str
    line: int | None
    row: int
    weight: float
    kept: list[Any]


class Inputs:
    """Iterates over `(x, y)` of several files. Use it as a context manager.

    `on_poll` is called now and then, always between rows, and returns whether to stop. `on_bad_row` gets the number and
    the error of each skipped row. Errors up to the row `ignore_errors_up_to` are neither raised nor counted.

    `catch_up` finishes the rows that have been yielded. It is called before a wait for a pipe, and before a note or a
    bad row is reported, so that messages keep the order of the rows.

    If the model `is_slow`, as with an embedder, the bar counts the rows that are finished and not those that are read.
    """

    def __init__(
        self,
        paths: Sequence[str],
        recipe: Recipe | None,
        title: str | None,
        *,
        bad_rows: str = "error",
        ignore_errors_up_to: int = 0,
        shift_indices: bool | None = None,
        is_slow: bool = False,
        may_be_empty: bool = False,
        **reader_options: Any,
    ) -> None:
        if list(paths).count("-") > 1:
            raise ValueError("standard input can be read only once")
        self.recipe, self.shift_indices, self.skips_bad_rows = recipe, shift_indices, bad_rows == "skip"
        self.on_poll: Callable[[], bool | None] = lambda: False
        self.on_bad_row: Callable[[int, ReadError], None] = lambda row, error: None
        self.catch_up: Callable[[], None] = lambda: None
        self.bad, self._may_be_empty = 0, may_be_empty
        self.header: list[str] = []  # The names of the kept cells, if all are kept.
        self.is_stopped, self.is_slow = False, is_slow
        self._n_finished, self._share_per_row = 0, 0.0
        self._paths, self._ignore_errors_up_to, self._options = paths, ignore_errors_up_to, reader_options
        self._sizes = list(map(_size_of, paths))  # A missing file is reported before any is read.
        self._total_size = None if None in self._sizes else sum(filter(None, self._sizes))
        reads_terminal = "-" in paths and sys.stdin is not None and sys.stdin.isatty()
        self._progress = Progress(None if reads_terminal else title)
        self._path = paths[0]
        self._reader: Reader | None = None
        self._replayed: RowInfo | None = None
        self._earlier_rows = self._earlier_bytes = self._unlabelled = self._n_notes_logged = 0
        self._failure: Exception | None = None

    @property
    def rows(self) -> int:
        """The rows consumed, with the bad and the unlabelled."""
        return self._earlier_rows + (self._reader.rows if self._reader else 0)

    @property
    def unlabelled(self) -> int:
        return self._unlabelled + (self._reader.unlabelled if self._reader else 0)

    @property
    def row_info(self) -> RowInfo:
        """The position, weight and kept cells of the latest row."""
        if self._replayed or (reader := self._reader) is None:
            return self._replayed or RowInfo(self._path, None, self.rows, 1.0, [])
        return RowInfo(self._path, reader.line, self.rows, reader.weight, reader.kept)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *exception: object) -> None:
        self._progress.clear()
        self._log_notes()
        if self.bad and not failure:
            self.log(f"Note: {self.bad:,} bad row{'s were' if self.bad > 1 else ' was'} skipped")

    def __iter__(self) -> Iterator[Pair]:
        for path, size in zip(self._paths, self._sizes, strict=True):
            self._path = path
            try:
                yield from self._read(size)
            except (ReadError, StopReading) as error:
                if self._may_be_empty and getattr(error, "cause", None) == NO_ROWS:
                    continue
                if not self.is_stopped:  # After a stop, an error only means that the file was cut short.
                    raise _with_advice(error) if isinstance(error, RowError) else error from None
            if self._failure:
                raise self._failure
            if self.is_stopped:
                return

    def replay(self, rows: Iterable[tuple[Pair, RowInfo]]) -> Iterator[Pair]:
        """Yield rows that were held back, with `row_info` set to each one's own."""
        before = self._replayed
        for pair, self._replayed in rows:
            yield pair
        self._replayed = before

    def poll(self, rows: int, share: float | None) -> bool:
        """Show the progress, call `on_poll`, and return whether to stop."""
        self._log_notes()
        if self.is_slow:
            self._share_per_row = (share or 0) / max(rows, 1)
            self.count_finished(0)
        else:
            self._progress.update(rows, share)
        self.is_stopped = self.is_stopped or bool(self.on_poll())
        return self.is_stopped

    def count_finished(self, n_rows: int) -> None:
        if self.is_slow:
            self._n_finished += n_rows
            self._progress.update(
                self._n_finished, self._n_finished * self._share_per_row if self._total_size else None
            )

    def log(self, sentence: str) -> None:
        self._progress.clear()
        note(sentence)

    def row_error(self, cause: object, info: RowInfo | None = None) -> ReadError:
        """Return an error about a row, by default the latest."""
        info = info or self.row_info
        return ReadError(source_name(info.path), info.line, str(cause))

    def reject_row(self, cause: object, info: RowInfo) -> None:
        """Handle the model's error for a row: raise it with the file and line, or skip the row."""
        self._handle_bad_row(info.row, self.row_error(cause, info))

    def _handle_unreadable_row(self, error: ReadError) -> None:
        self.catch_up()
        self._handle_bad_row(self.rows, error)

    def _handle_bad_row(self, row: int, error: ReadError) -> None:
        if row <= self._ignore_errors_up_to:
            return
        if not self.skips_bad_rows:
            raise _with_advice(error) from None
        self.bad += 1
        if self.bad <= BAD_ROWS_SHOWN:
            self.log(f"Skipped: {error}")
        self.on_bad_row(row, error)

    def _read(self, size: int | None) -> Iterator[Pair]:
        opened: Any = contextlib.nullcontext(self._path)
        if not is_folder(self._path):
            opened = (PollingPipe if size is None else PollingFile)(self._path, self._poll)
        catches_errors = self.skips_bad_rows or self.rows < self._ignore_errors_up_to
        on_bad_row = self._handle_unreadable_row if catches_errors else None
        with opened as stream, Reader(stream, recipe=self.recipe, on_bad_row=on_bad_row, **self._options) as reader:
            self._reader, self.recipe, self._n_notes_logged = reader, reader.recipe, 0
            self.header = reader.header or []
            self._log_notes()
            for pair in reader:
                yield pair
                yield from islice(reader, ROWS_PER_POLL - 1)
                self._poll()
        self._log_notes()
        self._earlier_rows, self._unlabelled, self._reader = self.rows, self.unlabelled, None
        self._earlier_bytes += size or 0

    def _poll(self, will_wait: bool = False) -> None:
        """Poll from inside a read, and raise `StopReading` to stop."""
        try:
            if will_wait:  # The process that writes the rows may be waiting for their answers.
                self.catch_up()
            done = self._earlier_bytes + (self._reader.bytes_read if self._reader else 0)
            self.poll(self.rows, min(1, done / self._total_size) if self._total_size else None)
        except Exception as error:  # If it were raised here, it would be blamed on the file being read.
            self.is_stopped, self._failure = True, error
        if self.is_stopped:
            raise StopReading

    def _log_notes(self) -> None:
        if self._reader:
            for sentence in self._reader.notes[self._n_notes_logged :]:
                self.catch_up()
                self.log(f"Note: {source_name(self._path)}: {sentence}")
            self._n_notes_logged = len(self._reader.notes)


def _size_of(path: str) -> int | None:
    try:
        return Folder(path).size if is_folder(path) else regular_file_size(path)
    except ValueError as error:
        raise ReadError(path, None, str(error)) from None


def _with_advice(error: ReadError) -> ReadError:
    return ReadError(error.file, error.line, f"{error.cause}. --bad-rows skip goes on past such rows")
