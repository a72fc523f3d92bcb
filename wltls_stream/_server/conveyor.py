"""Between the event loop and the writer, which would mostly fight for the GIL if each request woke them."""

import asyncio
import contextlib
from concurrent.futures import Future

from .log import Change
from .writer import Receipt, Writer

LONGEST_WAIT = 0.05  # Seconds. A change that is in doubt must not hold back those behind it.
LINGER, LONGEST_LINGER = 0.0005, 0.01  # Seconds for each client that is expected back, and for all.


class Conveyor:
    """It hands over all that has arrived since the last commit at once, and is woken once for the answers."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._waiting: list[tuple[Change, asyncio.Future[Future[Receipt]]]] = []
        self._task: asyncio.Task[None] | None = None
        self._expected, self._is_full = 0, asyncio.Event()

    async def commit(self, change: Change) -> Receipt:
        handed = asyncio.get_running_loop().create_future()
        self._waiting.append((change, handed))
        if len(self._waiting) == self._expected:
            self._is_full.set()
        self._task = self._task or asyncio.create_task(self._run())
        future = await handed
        return future.result() if future.done() else await asyncio.wrap_future(future)

    async def _run(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            futures = [self._writer.submit(change) for change, _ in batch]
            last = asyncio.wrap_future(futures[-1])
            await asyncio.wait([last], timeout=LONGEST_WAIT)
            last.add_done_callback(asyncio.Future.exception)  # Its own request reports that.
            for (_, handed), future in zip(batch, futures, strict=True):
                if not handed.cancelled():
                    handed.set_result(future)
            await self._linger(len(batch) + len(self._waiting))
        self._task = None

    async def _linger(self, expected: int) -> None:
        """Busy clients come straight back. One commit for all, with the loop idle beside it, beats two that overlap."""
        if len(self._waiting) < expected > 1:
            self._expected = expected
            self._is_full.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_full.wait(), min(expected * LINGER, LONGEST_LINGER))
