"""The rows that `wltls learn` takes, in their order, and a bookmark of how far it has come."""

import collections
import contextlib
import pickle
import random
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ._inputs import ROWS_PER_POLL, Inputs, Pair
from ._model_file import Bookmark

# For speed, the checksum covers every label but the features of only some rows. Stored bookmarks depend on these.
CHECKSUM_FIRST_ROWS, CHECKSUM_INTERVAL = 64, 1024


class ResumableRows:
    """Iterates from the bookmark `start`, or after `skip` rows, in the files' order or shuffled."""

    def __init__(self, inputs: Inputs, start: Bookmark | None, skip: int, shuffles: bool, seed: int | None) -> None:
        self._inputs, self._start, self._skip, self._shuffles, self._seed = inputs, start, skip, shuffles, seed
        self._rows = self._checksum = 0
        self._unlabelled_before = 0
        self._shuffle_bookmark: Bookmark | None = None

    @property
    def bookmark(self) -> Bookmark:
        """The current position. It is valid only between two rows."""
        return self._shuffle_bookmark or Bookmark(self._rows, self._checksum)

    @property
    def unlabelled(self) -> int:
        """The rows with no label, apart from those that an earlier run consumed."""
        return self._inputs.unlabelled - self._unlabelled_before

    @property
    def resume_hint(self) -> str:
        return "--resume" if self._shuffle_bookmark else f"--resume or --skip {max(self._skip, self._inputs.rows)}"

    def __iter__(self) -> Iterator[Pair]:
        rows = self._checksummed_rows()
        if start := self._start:
            self._shuffle_bookmark = start
            collections.deque(islice(rows, start.rows - start.shuffled), 0)
            self._unlabelled_before = self._inputs.unlabelled
            yield from self._shuffled(islice(rows, start.shuffled), start)
        if self._inputs.is_stopped:
            return
        self._shuffle_bookmark = None
        yield from self._shuffled(rows, None) if self._shuffles else rows

    def _checksummed_rows(self) -> Iterator[Pair]:
        inputs, is_skipping = self._inputs, self._skip > 0
        for pair in inputs:
            self._rows += 1
            is_sampled = self._rows <= CHECKSUM_FIRST_ROWS or self._rows % CHECKSUM_INTERVAL == 0
            text = ascii(_canonical(pair) if is_sampled else pair[1])
            self._checksum = zlib.crc32(text.encode(), self._checksum)
            if is_skipping and inputs.rows <= self._skip:
                continue
            if is_skipping:
                is_skipping, self._unlabelled_before = False, self._unlabelled_in_skip(inputs.rows - 1)
            yield pair
        if is_skipping:
            self._unlabelled_before = self._unlabelled_in_skip(inputs.rows)

    def _unlabelled_in_skip(self, row: int) -> int:
        """Count the unlabelled rows among the skipped, given that all after them up to `row` are bad or unlabelled."""
        return self._inputs.unlabelled - max(row - self._skip - self._inputs.bad, 0)

    def _shuffled(self, rows: Iterable[Pair], start: Bookmark | None) -> Iterator[Pair]:
        """Yield the rows shuffled. With `start`, verify its checksum and yield only what its shuffle had left."""
        inputs, self._shuffle_bookmark = self._inputs, self.bookmark
        with shuffled(((pair, inputs.row_info) for pair in rows), str(self._seed)) as (n_rows, shuffled_rows):
            if inputs.is_stopped:
                return
            if start and (start.rows, start.checksum) != (self._rows, self._checksum):
                cause = f"the files do not start with the {start.rows:,} rows that the model was last given"
                raise ValueError(f"--resume: {cause}; leave it out to learn them from the start")
            left = start.left if start else n_rows
            for pair in inputs.replay(islice(shuffled_rows, n_rows - left, None)):
                left -= 1
                self._shuffle_bookmark = Bookmark(self._rows, self._checksum, n_rows, left)
                yield pair
                if left % ROWS_PER_POLL == 0 and left and inputs.poll(n_rows - left, 1 - left / n_rows):
                    return
        self._shuffle_bookmark = None


def _canonical(value: Any) -> Any:
    """Return a form of the value that prints the same in every process."""
    if isinstance(value, dict | set):
        return sorted(ascii(_canonical(item)) for item in (value.items() if isinstance(value, dict) else value))
    if isinstance(value, list | tuple):
        return list(map(_canonical, value))
    return value.tolist() if hasattr(value, "tolist") else str(value)


@contextlib.contextmanager
def shuffled(rows: Iterable[Any], seed: str) -> Iterator[tuple[int, Iterator[Any]]]:
    """Yield the number of rows, and the rows in an order fixed by that and the seed. Sorting on disk saves memory."""
    draw = random.Random(seed).random  # Only this method gives the same sequence in every version of Python.
    try:
        with contextlib.closing(sqlite3.connect("")) as scratch:
            scratch.execute("CREATE TABLE rows (sort_key REAL, row BLOB)")
            keyed_rows = ((draw(), pickle.dumps(row)) for row in rows)
            n_rows = scratch.executemany("INSERT INTO rows VALUES (?, ?)", keyed_rows).rowcount
            sorted_rows = scratch.execute("SELECT row FROM rows ORDER BY sort_key")
            yield max(n_rows, 0), (pickle.loads(row) for (row,) in sorted_rows)
    except sqlite3.Error as error:
        raise OSError(f"--shuffle needs room in TMPDIR for about three times the rows: {error}") from None
