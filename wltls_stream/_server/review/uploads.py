"""Files that reviewers upload. Each row is a question in the log, though only the unsure and the audited ones wait."""

import asyncio
import collections
import secrets
from typing import Any

from .. import class_edits
from ..changes import Changes
from ..items import Item
from ..log import Conflict, LoggedItem, Refused, field_fragment, item_at, items_at
from ..messages import Request, Response
from ..replica import Replica
from ..schemas import Parser, format_time
from ..tuning import MAX_FILES, ROWS_PER_ENTRY
from . import schemas
from .decisions import review_items
from .download import labelled_file
from .questions import Questions
from .read_upload import read_upload

parse_upload = Parser(schemas.UploadQuery).parse_query
FILE_PARSER = Parser(schemas.FileRequest)


class Uploads:
    def __init__(self, replica: Replica, changes: Changes, questions: Questions) -> None:
        self._replica, self._changes, self._questions = replica, changes, questions

    async def upload(self, request: Request) -> Any:
        if len(self._replica.state.review.files) >= MAX_FILES:
            raise Conflict(f"the server keeps at most {MAX_FILES} files; remove one first")
        file_id = f"file-{secrets.token_hex(6)}"
        file, rows = await asyncio.to_thread(self._read, file_id, parse_upload(request.query), request.body)
        n_waiting = sum(row["waits"] for row in rows)
        if n_waiting > (room := self._questions.room):
            raise Conflict(f"{n_waiting:,} of its rows need a person, and the queue has room for {room:,}")
        with self._questions.reserving(n_waiting):
            await self._changes.commit("file", [file_id], [file])  # It comes first, so that any rows can be removed.
            for start in range(0, len(rows), ROWS_PER_ENTRY):
                batch = rows[start : start + ROWS_PER_ENTRY]
                await self._changes.commit("question", [f"{file_id}/{start + n + 1}" for n in range(len(batch))], batch)
        return {"file": file_id, "waiting": n_waiting} | {
            key: file[key] for key in ("name", "rows", "columns", "notes")
        }

    def _read(self, file_id: str, query: Any, data: bytes) -> tuple[Item, list[Item]]:
        adapter = self._replica.adapter
        file, rows = read_upload(data, query, adapter.model)
        for index, row in enumerate(rows):
            if adapter.has_embedder and index % ROWS_PER_ENTRY == 0:
                adapter.embed_ahead([one["x"] for one in rows[index : index + ROWS_PER_ENTRY]])
            try:
                label = adapter.predict(row["x"], 1, None, self._questions.precision, False)["label"]
            except Refused as refusal:
                raise Refused(f"{file['name']}, row {row['row']}: {refusal}") from None
            # A row with nothing to go by is not worth a person's time.
            row |= self._questions.triage(row["x"], None, label) if row["x"] else {"waits": False}
            row["file"] = file_id
        return file, rows

    def find_file(self, file_id: str) -> LoggedItem | None:
        position = self._replica.state.review.files.get(file_id)
        return item_at(self._replica.log, position) if position else None

    def _file(self, file_id: str) -> LoggedItem:
        if (file := self.find_file(file_id)) is None:
            raise Refused("there is no such file; it may have been removed, or be past the retention")
        return file

    async def files(self, _: Request) -> Any:
        queue = self._replica.state.review
        n_waiting = collections.Counter(question.file for question in list(queue.waiting.values()))
        found = await asyncio.to_thread(items_at, self._replica.log, list(queue.files.values()))
        return [
            {"file": one.id, "time": format_time(one.time), "waiting": n_waiting[one.id]}
            | {key: one.item[key] for key in ("name", "rows", "columns", "notes")}
            for one in reversed(found.values())
        ]

    def _items_after(self, file: LoggedItem) -> list[LoggedItem]:
        """Return the file's rows and their decisions, and the edits of classes since its upload."""
        fragments, end = [field_fragment("file", file.id), *class_edits.FRAGMENTS], self._replica.state.applied.position
        found = review_items(self._replica, file.position, end, fragments)
        return [one for one in found if one.item.get("file") == file.id or one.kind in class_edits.KINDS]

    async def remove(self, request: Request) -> Any:
        """Erase a file and its rows. What the model has learned from decisions stays."""
        file = await asyncio.to_thread(self._file, FILE_PARSER.parse(request.body)["file"])
        await self._changes.undo({"ids": [file.id]})
        return {"file": file.id}

    async def download(self, request: Request) -> Response:
        def write() -> Response:
            file = self._file(FILE_PARSER.parse_query(request.query)["file"])
            return labelled_file(file, self._items_after(file), self._replica.adapter, self._questions)

        return await asyncio.to_thread(write)
