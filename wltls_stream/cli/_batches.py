"""The model works on batches of rows in other threads, while the main thread reads the next ones."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from operator import length_hint
from typing import Any

from ._inputs import Inputs, Pair, RowInfo

# Larger batches need fewer calls, but hold more memory and make a command slower to stop.
MAX_BATCH_ROWS = 512
MAX_BATCH_SIZE = 1 << 17  # In characters and numbers.

Row = tuple[Any, Any, RowInfo]


class Batches:
    """Gives batches to `work` in other threads, and each row with its result to `on_result`, in order, in this one.

    `work` returns a result or an error for each row. It may also raise for a bad row, if it has then changed nothing.
    One thread takes the batches strictly in turn. `result_size` is about how many values a row's result holds.
    """

    def __init__(
        self,
        inputs: Inputs,
        work: Callable[[list[Row]], list[Any]],
        on_result: Callable[[Row, Any], None],
        threads: int = 1,
        result_size: int = 0,
    ) -> None:
        self._inputs, self._work, self._on_result = inputs, work, on_result
        self._threads, self._result_size = threads, result_size
        self._pool = ThreadPoolExecutor(threads)
        self._rows: list[Row] = []
        self._size = 0
        self._submitted: collections.deque[tuple[list[Row], Future[list[Any]]]] = collections.deque()
        self._failure: Exception | None = None

    def run(self, pairs: Iterable[Pair]) -> None:
        inputs = self._inputs
        inputs.catch_up = self._submit
        try:
            for x, y in pairs:
                self._rows.append((x, y, inputs.row_info))
                self._size += self._result_size + _size_of(x)
                if len(self._rows) >= MAX_BATCH_ROWS or self._size >= MAX_BATCH_SIZE:
                    self._submit(n_left=self._threads)
        except Exception:
            self._submit()  # The rows before the error still get their results, and an error of theirs comes first.
            raise
        else:
            self._submit()
        finally:
            inputs.catch_up = lambda: None
            self._pool.shutdown(cancel_futures=True)

    def _submit(self, n_left: int = 0) -> None:
        """Submit the waiting rows, and pass on results until only `n_left` batches are unfinished."""
        if self._failure:  # A reader that is told to stop can still yield rows, and they must get no results.
            raise self._failure
        if self._rows:
            self._submitted.append((self._rows, self._pool.submit(results_of, self._work, self._rows)))
            self._rows, self._size = [], 0
        try:
            while len(self._submitted) > n_left:
                rows, results = self._submitted.popleft()
                for row, result in zip(rows, results.result(), strict=True):
                    if isinstance(result, Exception):
                        self._inputs.reject_row(getattr(result, "cause", result), row[2])
                    else:
                        self._on_result(row, result)
                self._inputs.count_finished(len(rows))
        except Exception as error:
            self._failure = error
            raise


def results_of(work: Callable[[list[Any]], list[Any]], rows: list[Any]) -> list[Any]:
    """Return a result or an error for each row. A batch that `work` refuses is halved until each bad row is alone."""
    try:
        return work(rows)
    except (TypeError, ValueError) as error:
        if len(rows) == 1:
            return [error]
    return results_of(work, rows[: len(rows) // 2]) + results_of(work, rows[len(rows) // 2 :])


def in_batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Group tuples that start with an example into batches."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += _size_of(row[0])
        if len(batch) >= MAX_BATCH_ROWS or size >= MAX_BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size_of(x: Any) -> int:
    return len(x) + sum(map(length_hint, x.values())) if type(x) is dict else length_hint(x)
