"""How routes change things: by a commit to the log, after any embedding."""

import asyncio
from typing import Any

from .group_commit import GroupCommitter
from .log import UNDO, Change, InDoubt, new_id
from .writer import CommitResult, Writer


class Changes:
    def __init__(self, writer: Writer) -> None:
        self._replica, self._committer = writer.replica, GroupCommitter(writer)

    async def commit(self, kind: str, ids: list[Any], items: list[Any]) -> CommitResult:
        try:
            return await self._committer.commit(Change(kind, list(map(str, ids)), items))
        except InDoubt as error:
            error.ids = ids  # The client needs the generated ids too, to retry safely.
            raise

    async def add_vectors(self, items: list[Any]) -> None:
        """Embed in the event loop's shared pool of threads, so that neither the loop nor the writer waits for it."""
        if self._replica.adapter.has_embedder:
            await asyncio.to_thread(self._replica.adapter.add_vectors, items)

    async def undo(self, request: dict[str, Any]) -> dict[str, Any]:
        """`request` is for `UndoResolver.resolve`. The counts are None if the undo was in doubt."""
        result = await self.commit(UNDO, [new_id()], [request])
        return result.details[0] if result.details else {"undone": None, "lapsed": None}
