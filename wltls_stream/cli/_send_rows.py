"""`wltls learn --server`: send a file's rows through a server's log, so that they can be undone and exported."""

import collections
import hashlib
import json
import os
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from itertools import groupby
from typing import Any

from .._recipe import column_name, quote
from ..readers._format import ID_COLUMN, SUBJECT_COLUMN
from ..readers._model_input import ModelInput
from ._adapt_rows import mark_none
from ._inputs import Inputs, Pair, RowInfo
from ._resume import ResumableRows

MAX_ROWS, MAX_BYTES = 1000, 1 << 20  # For one request. One that is too large for the server is split in two.
TIMEOUT = 300  # In seconds. Learning waits while the server replays its log for an undo.
RETRY_PAUSES = (1, 2, 4, 8, 15)  # In seconds. Ids make a retry safe.

Row = tuple[str, bytes, RowInfo]  # The route that a row goes to, its JSON, and its place in the file.


class RefusedRequest(ValueError):
    def __init__(self, url: str, status: int, detail: str) -> None:
        super().__init__(f"{url} answers {status}: {detail}{'; set WLTLS_TOKEN' * (status == 401)}")
        self.status, self.detail = status, detail


class Client:
    def __init__(self, url: str) -> None:
        if not re.match("https?://[^/@]+(/|$)", url):
            raise ValueError("--server must be a URL such as http://localhost:8000; a token goes in WLTLS_TOKEN")
        self._url, self._token = url.rstrip("/"), os.environ.get("WLTLS_TOKEN", "").strip()

    def ask(self, route: str, body: bytes | None = None) -> Any:
        """Return the JSON answer. A change is sent again while the server is unavailable."""
        for pause in RETRY_PAUSES if body else ():
            try:
                return self._ask_once(route, body)
            except OSError:
                time.sleep(pause)
        return self._ask_once(route, body)

    def has_class(self, label: str) -> bool:
        closest = self.ask(f"/review/classes?{urllib.parse.urlencode({'search': label})}")["classes"]
        return any(one["label"] == label for one in closest)

    def _ask_once(self, route: str, body: bytes | None) -> Any:
        request = urllib.request.Request(self._url + route, body, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error:
                try:
                    detail = str(json.load(error)["detail"])
                except (ValueError, LookupError, TypeError):
                    detail = error.reason
            refusal = RefusedRequest(self._url, error.code, detail)
            raise OSError(str(refusal)) if error.code >= 500 else refusal from None
        except json.JSONDecodeError:
            raise ValueError(f"{self._url} does not answer as wltls serve does") from None
        except (OSError, HTTPException) as error:
            raise OSError(f"{self._url} does not answer: {getattr(error, 'reason', error)}") from None


def send_files(
    url: str, files: tuple[str, ...], none_label: str | None, skip: int, shuffle: bool, options: dict[str, Any]
) -> dict[str, Any]:
    """Send the files' rows, and return the report. `options` are those of the readers, with the id's and subject's."""
    client = Client(url)
    info = client.ask("/model")
    if not info["tags"] and (options["tags"] or options["tag_separator"] is not None):
        raise ValueError("the server's model learns one label a row; start a new one with wltls serve --tags")
    if none_label and client.has_class(none_label):
        raise ValueError(f"--none: {quote(none_label)} is a class of the server's model")
    model_input = ModelInput.from_json(info["input"])
    recipe = model_input.served_recipe(options["label"])
    named = [options.pop("id_column"), options.pop("subject_column")]
    keep = [name or default for name, default in zip(named, (ID_COLUMN, SUBJECT_COLUMN), strict=True)]
    if recipe is None:
        options["columns"] = {column_name(name): "ignore" for name in named if name} | options["columns"]
    inputs = Inputs(
        files, recipe, "sending", raw=True, keep=keep, ignore_errors_up_to=skip, **options | {"tags": info["tags"]}
    )
    resumable, sender = ResumableRows(inputs, None, skip, shuffle, seed=0), _Sender(client, inputs)
    inputs.catch_up = sender.flush
    with inputs:
        for row in _rows(mark_none(resumable, inputs, none_label or info["none_label"]), inputs, model_input):
            sender.add(row)
        sender.flush()
    return {
        "rows_consumed": inputs.rows,
        "rows_learned": sender.counts["learned"],
        "rows_sent_before": sender.counts["duplicates"],
        "rows_without_label": resumable.unlabelled,
        **({"bad_rows": inputs.bad} if inputs.skips_bad_rows else {}),
        "new_classes": sender.counts["new classes"],
    }


def _rows(pairs: Iterable[Pair], inputs: Inputs, model_input: ModelInput) -> Iterator[Row]:
    """Yield the request for each row.

    A row without an id gets one that is a hash of the row and of all earlier rows with the same subject.
    So a file that is sent again counts once, even after it has grown or has lost another subject's rows.
    """
    latest_ids: dict[str, str] = {}
    for x, y in pairs:
        assert inputs.recipe
        info = inputs.row_info
        body = {"x": model_input.as_json(x, inputs.recipe)} | ({} if y is None else {"y": y})
        body |= {} if info.weight == 1 else {"w": info.weight}
        row_id, subject = (cell.strip() for cell in info.kept)
        if not row_id:
            chained = json.dumps([latest_ids.get(subject), body, subject]).encode()
            row_id = latest_ids[subject] = hashlib.sha256(chained).hexdigest()[:32]
        body |= {"id": row_id, "subject": subject or None}
        yield "/reject" if y is None else "/learn", json.dumps(body).encode(), info


class _Sender:
    def __init__(self, client: Client, inputs: Inputs) -> None:
        self.counts = collections.Counter[str]()
        self._client, self._inputs, self._rows, self._n_bytes = client, inputs, list[Row](), 0

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._n_bytes += len(row[1])
        if len(self._rows) == MAX_ROWS or self._n_bytes > MAX_BYTES:
            self.flush()

    def flush(self) -> None:
        rows, self._rows, self._n_bytes = self._rows, [], 0
        for route, run in groupby(rows, lambda row: row[0]):
            self._send(route, list(run))

    def _send(self, route: str, rows: list[Row]) -> None:
        """A list is learned whole or not at all, so a refused one is halved until its bad rows stand alone."""
        try:
            answers = self._client.ask(route, b"[%s]" % b",".join(row[1] for row in rows))
        except RefusedRequest as refusal:
            if refusal.status not in (409, 413, 422):
                raise
            if len(rows) == 1:
                return self._inputs.reject_row(refusal.detail.removeprefix("item 0: "), rows[0][2])
            self._send(route, rows[: len(rows) // 2])
            return self._send(route, rows[len(rows) // 2 :])
        for answer in answers:
            self.counts["duplicates" if answer["duplicate"] else "learned"] += 1
            self.counts["new classes"] += len(answer.get("new_classes", ()))
