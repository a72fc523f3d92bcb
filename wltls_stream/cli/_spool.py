"""Rows kept on disk, so that even a pipe's can be read many times in constant memory."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from ._inputs import Pair
from ._progress import Progress

ROWS_PER_BATCH = 256  # Larger batches pickle faster and take more memory.


class Spool:
    def __init__(self, rows: Iterable[Pair], scratch: IO[bytes], progress: Progress, passes: int) -> None:
        self.rows = self._replayed = 0
        self._scratch, self._progress, self._passes = scratch, progress, passes
        rows = iter(rows)
        while batch := list(islice(rows, ROWS_PER_BATCH)):
            data = pickle.dumps(batch)
            scratch.write(len(data).to_bytes(8) + data)
            self.rows += len(batch)

    def __iter__(self) -> Iterator[Pair]:
        self._scratch.seek(0)
        while size := int.from_bytes(self._scratch.read(8)):
            batch = pickle.loads(self._scratch.read(size))
            yield from batch
            self._replayed += len(batch)
            self._progress.update(self._replayed, self._replayed / (self.rows * self._passes))
