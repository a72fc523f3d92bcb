"""The route handlers. Each takes a request's body as bytes, and returns JSON data."""

import asyncio
from typing import Any

from .._estimator.json_output import json_label, json_threshold
from . import schemas
from .group_commit import GroupCommitter
from .log import Change, InDoubt, Refused, new_id
from .tuning import MAX_INLINE_BYTES
from .writer import CommitResult, Writer

DEFAULT_TOP_K = 5
parse_predict = schemas.Parser(schemas.PredictRequest).parse_one_or_list
parse_calibrate = schemas.Parser(schemas.CalibrateRequest).parse
parse_undo = schemas.Parser(schemas.UndoRequest).parse
FEEDBACK_PARSERS: dict[str, schemas.Parser[Any]] = {
    "learn": schemas.Parser(schemas.LearnRequest),
    "reject": schemas.Parser(schemas.RejectRequest),
}
CLASS_EDIT_PARSERS: dict[str, schemas.Parser[Any]] = {
    "rename": schemas.Parser(schemas.RenameRequest),
    "merge": schemas.Parser(schemas.MergeRequest),
    "remove": schemas.Parser(schemas.RemoveRequest),
}


def _pop_id(body: Any) -> Any:
    return new_id() if (given := body.pop("id", None)) is None else given


class Routes:
    def __init__(self, writer: Writer, precision: float | None) -> None:
        self._writer, self._replica, self._precision = writer, writer.replica, precision
        self._committer = GroupCommitter(writer)

    async def predict(self, data: bytes) -> Any:
        """Answer one small request on the event loop, which is fastest, and anything slower in a thread."""
        if len(data) > MAX_INLINE_BYTES:
            return await asyncio.to_thread(lambda: self._predict_all(*parse_predict(data)))
        requests, is_list = parse_predict(data)
        if is_list or requests[0].get("explain") or self._replica.adapter.has_embedder:
            return await asyncio.to_thread(self._predict_all, requests, is_list)
        return self._predict_one(requests[0])

    def _predict_one(self, request: Any) -> dict[str, Any]:
        precision = self._precision if request.get("precision") is None else request["precision"]
        options = request.get("top_k") or DEFAULT_TOP_K, request.get("among"), precision
        return self._replica.adapter.predict(request["x"], *options, bool(request.get("explain")))

    def _predict_all(self, requests: list[Any], is_list: bool) -> Any:
        answers: list[dict[str, Any]] = []
        if is_list and self._replica.adapter.has_embedder:
            self._replica.adapter.embed_ahead([request["x"] for request in requests])
        try:
            for request in requests:
                answers.append(self._predict_one(request))
        except Refused as refusal:
            raise Refused(f"item {len(answers)}: {refusal}" if is_list else str(refusal)) from None
        return answers if is_list else answers[0]

    async def _commit(self, kind: str, ids: list[Any], items: list[Any]) -> CommitResult:
        try:
            return await self._committer.commit(Change(kind, list(map(str, ids)), items))
        except InDoubt as error:
            error.ids = ids  # The client needs the generated ids too, to retry safely.
            raise

    async def _add_vectors(self, items: list[Any]) -> None:
        """Embed in the event loop's shared pool of threads, so that neither the loop nor the writer waits for it."""
        if self._replica.adapter.has_embedder:
            await asyncio.to_thread(self._replica.adapter.add_vectors, items)

    async def feedback(self, kind: str, data: bytes) -> Any:
        """Learn or reject one example, or a list of them."""
        parse, is_small = FEEDBACK_PARSERS[kind].parse_one_or_list, len(data) <= MAX_INLINE_BYTES
        requests, is_list = parse(data) if is_small else await asyncio.to_thread(parse, data)
        if not requests:
            return []
        ids = list(map(_pop_id, requests))
        items = [{name: value for name, value in request.items() if value is not None} for request in requests]
        await self._add_vectors(items)
        result = await self._commit(kind, ids, items)
        time = schemas.format_time(result.time)
        answers = [
            {"id": change_id, "duplicate": not is_new, "time": time if is_new else None}
            for change_id, is_new in zip(ids, result.are_new, strict=True)
        ]
        return answers if is_list else answers[0]

    async def undo(self, data: bytes) -> Any:
        body = parse_undo(data)
        if body.keys() not in ({"ids"}, {"since"}, {"since", "until"}):
            raise Refused("give either ids, or since and optionally until")
        request: dict[str, Any] = {"ids": list(map(str, body["ids"]))} if "ids" in body else {"until": 2**62, **body}
        if request.get("since", 0) > request.get("until", 0):
            raise Refused("since is later than until")
        result = await self._commit("undo", [new_id()], [request])
        return {"undone": None, "lapsed": None} | result.details  # An undo that was in doubt has no details.

    async def edit_class(self, kind: str, data: bytes) -> Any:
        return await self._commit_one(kind, CLASS_EDIT_PARSERS[kind].parse(data))

    async def calibrate(self, data: bytes) -> Any:
        """The log gets the examples and not their results, so that after an undo the new model is judged on them."""
        body = await asyncio.to_thread(parse_calibrate, data)
        await asyncio.to_thread(self._replica.adapter.check_calibration, body["examples"], self._precision)
        await self._add_vectors(body["examples"])
        answer = await self._commit_one("calibrate", body)
        return answer | self._threshold()

    async def _commit_one(self, kind: str, body: Any) -> dict[str, Any]:
        change_id = _pop_id(body)
        result = await self._commit(kind, [change_id], [body])
        return {"id": change_id, "duplicate": not result.are_new[0], "time": schemas.format_time(result.time)}

    async def classes(self, _: bytes) -> Any:
        def list_classes() -> list[dict[str, Any]]:
            class_stats = self._replica.adapter.model.class_stats()
            return [{"label": json_label(label), **stats} for label, stats in class_stats.items()]

        return await asyncio.to_thread(list_classes)

    async def stats(self, _: bytes) -> Any:
        return self.model_stats()

    def model_stats(self) -> dict[str, Any]:
        return self._replica.adapter.model.stats() | self._threshold()

    def _threshold(self) -> dict[str, Any]:
        """Return the default precision with its threshold and coverage, or nothing if there is no default."""
        model = self._replica.adapter.model
        precision = model.precision if self._precision is None else self._precision
        return json_threshold(model, precision) if precision else {}

    async def health(self, _: bytes) -> Any:
        """Answer 200 even while the log fails, because a load balancer would otherwise stop the predictions too."""
        status = "ok" if self._writer.last_error is None else "not learning"
        return {"status": status, "position": self._replica.state.applied.position}
