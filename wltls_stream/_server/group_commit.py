"""Pass changes from the event loop to the writer in batches. Waking both for each request would contend for the GIL."""

import asyncio
import contextlib
from concurrent.futures import Future

from .log import Change
from .tuning import LINGER_PER_CLIENT, MAX_BATCH_WAIT, MAX_LINGER
from .writer import CommitResult, Writer


class GroupCommitter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiting: list[tuple[Change, asyncio.Future[Future[CommitResult]]]] = []
        self._task: asyncio.Task[None] | None = None
        self._n_expected, self._batch_is_full = 0, asyncio.Event()

    async def commit(self, change: Change) -> CommitResult:
        submitted = asyncio.get_running_loop().create_future()  # Its result is the writer's future for the change.
        self._waiting.append((change, submitted))
        if len(self._waiting) == self._n_expected:
            self._batch_is_full.set()
        self._task = self._task or asyncio.create_task(self._submit_batches())
        future = await submitted
        return future.result() if future.done() else await asyncio.wrap_future(future)

    async def _submit_batches(self) -> None:
        """Submit all waiting changes at once, and wait only for the last, so that the loop is woken once a batch."""
        while self._waiting:
            batch, self._waiting = self._waiting, []
            futures = [self._writer.submit(change) for change, _ in batch]
            last = asyncio.wrap_future(futures[-1])
            await asyncio.wait([last], timeout=MAX_BATCH_WAIT)
            last.add_done_callback(asyncio.Future.exception)  # Its request reports an error, so asyncio need not.
            for (_, submitted), future in zip(batch, futures, strict=True):
                if not submitted.cancelled():
                    submitted.set_result(future)
            await self._linger(len(batch) + len(self._waiting))
        self._task = None

    async def _linger(self, n_expected: int) -> None:
        """Wait briefly for busy clients to send again, because one commit for all is faster than two that overlap."""
        if n_expected > 1 and len(self._waiting) < n_expected:
            self._n_expected = n_expected
            self._batch_is_full.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._batch_is_full.wait(), min(n_expected * LINGER_PER_CLIENT, MAX_LINGER))
