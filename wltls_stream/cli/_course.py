"""The rows that `wltls learn` takes, in their order, and a bookmark of how far it has come."""

import collections
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ._inputs import ROWS_BETWEEN_LOOKS, Inputs, Pair
from ._model_file import Bookmark
from ._shuffling import shuffled

FIRST_ROWS = 64  # The checksum has every label, but for speed only these rows' features and one row's in 1,024.


class Course:
    def __init__(self, inputs: Inputs, old: Bookmark | None, skip: int, shuffles: bool, seed: int | None) -> None:
        self._inputs, self._old, self._skip, self._shuffles, self._seed = inputs, old, skip, shuffles, seed
        self._rows = self._checksum = 0
        self._unlabelled_before = 0
        self._in_a_shuffle: Bookmark | None = None

    @property
    def bookmark(self) -> Bookmark:
        """It holds only between two rows."""
        return self._in_a_shuffle or Bookmark(self._rows, self._checksum)

    @property
    def unlabelled(self) -> int:
        """Not counting those that an earlier run consumed."""
        return self._inputs.unlabelled - self._unlabelled_before

    @property
    def way_back(self) -> str:
        return "--resume" if self._in_a_shuffle else f"--resume or --skip {max(self._skip, self._inputs.rows)}"

    def __iter__(self) -> Iterator[Pair]:
        rows = self._counted()
        if old := self._old:
            self._in_a_shuffle = old
            collections.deque(islice(rows, old.rows - old.shuffled), 0)
            self._unlabelled_before = self._inputs.unlabelled
            yield from self._shuffled(islice(rows, old.shuffled), old)
        if self._inputs.is_stopped:
            return
        self._in_a_shuffle = None
        yield from self._shuffled(rows, None) if self._shuffles else rows

    def _counted(self) -> Iterator[Pair]:
        inputs, is_passing = self._inputs, self._skip > 0
        for pair in inputs:
            self._rows += 1
            is_sampled = self._rows <= FIRST_ROWS or self._rows % 1024 == 0
            text = ascii(_plain(pair) if is_sampled else pair[1])
            self._checksum = zlib.crc32(text.encode(), self._checksum)
            if is_passing and inputs.rows <= self._skip:
                continue
            if is_passing:
                is_passing, self._unlabelled_before = False, self._unlabelled_up_to_the_skip(inputs.rows - 1)
            yield pair
        if is_passing:
            self._unlabelled_before = self._unlabelled_up_to_the_skip(inputs.rows)

    def _unlabelled_up_to_the_skip(self, row: int) -> int:
        """The rows from there to this one were all bad or unlabelled."""
        return self._inputs.unlabelled - max(row - self._skip - self._inputs.bad, 0)

    def _shuffled(self, rows: Iterable[Pair], old: Bookmark | None) -> Iterator[Pair]:
        """With a bookmark, it goes on with the shuffle that this ends in, which may be of no rows."""
        inputs, self._in_a_shuffle = self._inputs, self.bookmark
        with shuffled(((pair, inputs.place) for pair in rows), str(self._seed)) as (n_rows, turns):
            if inputs.is_stopped:
                return
            if old and (old.rows, old.checksum) != (self._rows, self._checksum):
                cause = f"the files do not start with the {old.rows:,} rows that the model was last given"
                raise ValueError(f"--resume: {cause}; leave it out to learn them from the start")
            left = old.left if old else n_rows
            for pair in inputs.replay(islice(turns, n_rows - left, None)):
                left -= 1
                self._in_a_shuffle = Bookmark(self._rows, self._checksum, n_rows, left)
                yield pair
                if left % ROWS_BETWEEN_LOOKS == 0 and left and inputs.look(n_rows - left, 1 - left / n_rows):
                    return
        self._in_a_shuffle = None


def _plain(value: Any) -> Any:
    """A form that prints alike in every process."""
    if isinstance(value, dict | set):
        return sorted(ascii(_plain(item)) for item in (value.items() if isinstance(value, dict) else value))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else str(value)
