"""Files that reviewers upload. Each row is a question in the log, though only the unsure and the audited ones wait."""

import asyncio
import collections
import io
import secrets
import urllib.parse
import zipfile
from typing import Any

from ..._estimator import internal_api
from ..._tables import table_bytes
from ...readers import Reader
from ...readers._model_input import ModelInput
from .. import class_edits
from ..changes import Changes
from ..log import Conflict, LoggedItem, Refused, field_fragment, items_at
from ..messages import Request, Response
from ..replica import Replica
from ..schemas import Parser, format_time
from ..tuning import MAX_FILE_CHARACTERS, MAX_FILE_ROWS, MAX_FILES, ROWS_PER_ENTRY
from . import schemas
from .decisions import standing_items
from .questions import Questions
from .queue import labels_of

Item = dict[str, Any]
parse_upload = Parser(schemas.UploadQuery).parse_query
FILE_PARSER = Parser(schemas.FileRequest)
TOO_LARGE = f"a file can have {MAX_FILE_ROWS:,} rows and {MAX_FILE_CHARACTERS:,} characters; split this one"


def _read_table(name: str, data: bytes, model: Any) -> tuple[Item, list[Item]]:
    """Return the log's item for a file, and each row's `x` and `cells`."""
    stream, model_input = io.BytesIO(data), ModelInput.of(model)
    if (
        zipfile.is_zipfile(stream)
        and sum(one.file_size for one in zipfile.ZipFile(stream).filelist) > 10 * MAX_FILE_CHARACTERS
    ):
        raise ValueError(TOO_LARGE)  # A workbook's strings are loaded whole, before its first row is counted.
    stream.seek(0)
    stream.name = name
    rows, n_characters = [], 0
    with Reader(stream, recipe=model_input.served_recipe(None), labels=False, raw=True, keep=True) as reader:
        for x, _ in reader:
            rows.append((x, reader.kept))
            n_characters += sum(map(len, reader.kept))
            if len(rows) > MAX_FILE_ROWS or n_characters > MAX_FILE_CHARACTERS:
                raise ValueError(TOO_LARGE)
    if not rows:
        raise ValueError(f"{name} has no rows")
    recipe = model_input.narrowed(reader.recipe, [x for x, _ in rows])
    file: Item = {"name": name, "header": reader.header, "delimiter": reader.delimiter, "label": recipe.label}
    file |= {"rows": len(rows), "columns": list(recipe.used), "notes": reader.notes}
    return file, [{"x": model_input.as_json(x, recipe), "cells": cells} for x, cells in rows]


class Uploads:
    def __init__(self, replica: Replica, changes: Changes, questions: Questions) -> None:
        self._replica, self._changes, self._questions = replica, changes, questions

    async def upload(self, request: Request) -> Any:
        if len(self._replica.state.review.files) >= MAX_FILES:
            raise Conflict(f"the server keeps at most {MAX_FILES} files; remove one first")
        file_id = f"file-{secrets.token_hex(6)}"
        file, rows = await asyncio.to_thread(self._read, file_id, parse_upload(request.query)["name"], request.body)
        n_waiting = sum(row["waits"] for row in rows)
        if n_waiting > (room := self._questions.room):
            raise Conflict(f"{n_waiting:,} of its rows need a person, and the queue has room for {room:,}")
        with self._questions.reserving(n_waiting):
            await self._changes.commit("file", [file_id], [file])  # It comes first, so that any rows can be removed.
            for start in range(0, len(rows), ROWS_PER_ENTRY):
                batch = rows[start : start + ROWS_PER_ENTRY]
                await self._changes.commit("question", [f"{file_id}/{row['row']}" for row in batch], batch)
        return {"file": file_id, "waiting": n_waiting} | {
            key: file[key] for key in ("name", "rows", "columns", "notes")
        }

    def _read(self, file_id: str, name: str, data: bytes) -> tuple[Item, list[Item]]:
        adapter = self._replica.adapter
        try:
            file, rows = _read_table(name, data, adapter.model)
        except (ValueError, ImportError, zipfile.BadZipFile) as error:
            raise Refused(str(error)) from None
        for number, row in enumerate(rows, 1):
            try:
                label = adapter.predict(row["x"], 1, None, self._questions.precision, False)["label"]
            except Refused as refusal:
                raise Refused(f"{name}, row {number}: {refusal}") from None
            # A row with nothing to go by is not worth a person's time.
            row |= self._questions.triage(row["x"], None, label) if row["x"] else {"waits": False}
            row |= {"file": file_id, "row": number}
        return file, rows

    def file_item(self, file_id: str) -> LoggedItem:
        position = self._replica.state.review.files.get(file_id)
        if position is None or (file := items_at(self._replica.log, [position]).get(position)) is None:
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
        found = standing_items(self._replica, file.position, end, fragments)
        return [one for one in found if one.item.get("file") == file.id or one.kind in class_edits.KINDS]

    async def remove(self, request: Request) -> Any:
        """Erase a file and its rows. What the model has learned from decisions stays."""
        file = await asyncio.to_thread(self.file_item, FILE_PARSER.parse(request.body)["file"])
        rows = [one.position for one in await asyncio.to_thread(self._items_after, file) if one.kind == "question"]
        await self._changes.undo({"positions": [file.position, *rows]})
        return {"file": file.id}

    async def download(self, request: Request) -> Response:
        return await asyncio.to_thread(self._download, FILE_PARSER.parse_query(request.query)["file"])

    def _download(self, file_id: str) -> Response:
        file = self.file_item(file_id)
        items = self._items_after(file)
        edits, decisions = class_edits.ClassEdits(items), {one.id: one for one in items if "question" in one.item}
        header, rows = list(file.item["header"]), [one for one in items if one.kind == "question"]
        table = [[*row.item["cells"], *self._label_cells(row, decisions.get(row.id), edits)] for row in rows]
        for name in (file.item["label"], "labelled by", "probability"):
            header.append(f"{name} (review)" if name in (one.strip().lower() for one in header) else name)
        suffix = ".xlsx" if file.item["delimiter"] is None else ".tsv" if file.item["delimiter"] == "\t" else ".csv"
        name = urllib.parse.quote(f"{file.item['name'].rpartition('.')[0] or 'rows'} labelled{suffix}", safe="")
        headers = [(b"content-type", b"application/octet-stream")]
        headers.append((b"content-disposition", f"attachment; filename*=UTF-8''{name}".encode()))
        return Response(200, table_bytes([header, *table], file.item["delimiter"]), headers)

    def _label_cells(self, row: LoggedItem, decision: LoggedItem | None, edits: class_edits.ClassEdits) -> list[Any]:
        """Return a row's label, who gave it, and its probability. The model answers as it would now."""
        adapter, x = self._replica.adapter, row.item["x"]
        recipe = internal_api.recipe_of(adapter.model)
        separator = (recipe and recipe.tag_separator) or "|"
        if decision:
            labels = edits.present_labels(given := labels_of(decision.item), decision.position)
            if labels or not given:
                return [separator.join(labels), "person", None]
        try:
            answer = adapter.predict(x, 1, None, self._questions.precision, False)
        except Refused:  # The model has been replaced by one that cannot read the row.
            return [None] * 3
        if not self._questions.is_sure(x, None, answer["label"]):
            return [None] * 3
        if adapter.has_tags:
            return [separator.join(map(str, answer["label"])), "model", None]
        return [str(answer["label"]), "model", round(answer["probabilities"][0], 4)]
