"""The handlers of the routes that predict, learn and report. Each returns JSON data or a Response."""

import asyncio
import math
from typing import Any

from .._estimator.json_output import json_label, json_threshold
from ..readers._model_input import ModelInput
from . import schemas
from .auth import Denied
from .changes import Changes
from .export import export_lines
from .log import SECOND, Refused, new_id
from .messages import Request, Response, json_list_response
from .review.routes import ReviewRoutes
from .tuning import MAX_INLINE_BYTES
from .writer import Writer

DEFAULT_TOP_K = 5
parse_predict = schemas.Parser(schemas.PredictRequest).parse_one_or_list
parse_calibrate = schemas.Parser(schemas.CalibrateRequest).parse
parse_undo = schemas.Parser(schemas.UndoRequest).parse
parse_export = schemas.Parser(schemas.ExportQuery).parse_query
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


def _without_nulls(body: Any) -> dict[str, Any]:
    return {name: value for name, value in body.items() if value is not None}


class Routes:
    def __init__(self, writer: Writer, precision: float | None, max_queue: int) -> None:
        self._writer, self._replica, self._precision = writer, writer.replica, precision
        self._changes = Changes(writer)
        self.review = ReviewRoutes(self._replica, self._changes, precision, max_queue)

    async def predict(self, request: Request) -> Any:
        """Answer one small request on the event loop, which is fastest, and anything slower in a thread."""
        is_small = len(data := request.body) <= MAX_INLINE_BYTES
        bodies, is_list = parse_predict(data) if is_small else await asyncio.to_thread(parse_predict, data)
        if wants_review := any(body.get("review") for body in bodies):
            if not request.may_change:
                raise Denied(403, "this token may only predict, and review would store the example")
            if any(body.get("review") and body.get("id") is None for body in bodies):
                raise Refused("review needs an id, by which the decision can be fetched")
        if is_list or not is_small or bodies[0].get("explain") or self._replica.adapter.has_embedder:
            answers = await asyncio.to_thread(self._predict_all, bodies, is_list)
        else:
            answers = [self._predict_one(bodies[0])]
        if wants_review:
            await self.review.questions.ask(bodies, answers)
        return await asyncio.to_thread(json_list_response, answers) if is_list else answers[0]

    def _predict_one(self, body: Any) -> dict[str, Any]:
        if (precision := body.get("precision")) is None:
            precision = self.review.questions.precision if body.get("review") else self._precision
        options = body.get("top_k") or DEFAULT_TOP_K, body.get("among"), precision
        return self._replica.adapter.predict(body["x"], *options, bool(body.get("explain")))

    def _predict_all(self, bodies: list[Any], is_list: bool) -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = []
        if is_list and self._replica.adapter.has_embedder:
            self._replica.adapter.embed_ahead([body["x"] for body in bodies])
        try:
            for body in bodies:
                answers.append(self._predict_one(body))
        except Refused as refusal:
            raise Refused(f"item {len(answers)}: {refusal}" if is_list else str(refusal)) from None
        return answers

    async def feedback(self, kind: str, request: Request) -> Any:
        """Learn or reject one example, or a list of them."""
        parse, data = FEEDBACK_PARSERS[kind].parse_one_or_list, request.body
        bodies, is_list = parse(data) if len(data) <= MAX_INLINE_BYTES else await asyncio.to_thread(parse, data)
        if not bodies:
            return []
        ids, items = list(map(_pop_id, bodies)), list(map(_without_nulls, bodies))
        for item in items:
            self._replica.adapter.drop_none_label(item)
        await self._changes.add_vectors(items)
        result = await self._changes.commit(kind, ids, items)
        time, details = schemas.format_time(result.time), iter(result.details)
        answers = [
            {"id": change_id, "duplicate": not is_new, "time": time if is_new else None}
            | (next(details, {}) if is_new else {})
            | self._replica.adapter.ignored_columns(item["x"])
            for change_id, item, is_new in zip(ids, items, result.are_new, strict=True)
        ]
        return answers if is_list else answers[0]

    async def undo(self, request: Request) -> Any:
        body: dict[str, Any] = dict(parse_undo(request.body))
        if body.keys() not in ({"ids"}, {"subject"}, {"since"}, {"since", "until"}):
            raise Refused("give either ids, or a subject, or since and optionally until")
        if "ids" in body:
            body["ids"] = list(map(str, body["ids"]))
        if "since" in body and body["since"] > body.setdefault("until", 2**62):
            raise Refused("since is later than until")
        return await self._changes.undo(body)

    async def edit_class(self, kind: str, request: Request) -> Any:
        return await self._commit_one(kind, CLASS_EDIT_PARSERS[kind].parse(request.body))

    async def calibrate(self, request: Request) -> Any:
        """The log gets the examples and not their results, so that after an undo the new model is judged on them."""
        body = await asyncio.to_thread(parse_calibrate, request.body)
        await asyncio.to_thread(self._replica.adapter.check_calibration, body["examples"], self._precision)
        await self._changes.add_vectors(body["examples"])
        answer = await self._commit_one("calibrate", body)
        return answer | self._threshold()

    async def _commit_one(self, kind: str, body: Any) -> dict[str, Any]:
        change_id = _pop_id(body)
        result = await self._changes.commit(kind, [change_id], [body])
        return {"id": change_id, "duplicate": not result.are_new[0], "time": schemas.format_time(result.time)}

    async def classes(self, _: Request) -> Response:
        def list_classes() -> Response:
            class_stats = self._replica.adapter.model.class_stats()
            return json_list_response([{"label": json_label(label), **stats} for label, stats in class_stats.items()])

        return await asyncio.to_thread(list_classes)

    async def export(self, request: Request) -> Response:
        lines = await asyncio.to_thread(export_lines, self._replica, parse_export(request.query).get("none"))
        return Response(200, lines, [(b"content-type", b"application/jsonl")])

    async def model(self, _: Request) -> Any:
        adapter, retention = self._replica.adapter, self._writer.retention
        seconds = None if retention == math.inf else retention / SECOND
        model_input = ModelInput.of(adapter.model).to_json()
        return {"tags": adapter.has_tags, "retention": seconds, "none_label": adapter.none_label, "input": model_input}

    async def stats(self, _: Request) -> Any:
        return self.model_stats()

    def model_stats(self) -> dict[str, Any]:
        return self._replica.adapter.model.stats() | self._threshold()

    def _threshold(self) -> dict[str, Any]:
        """Return the default precision with its threshold and coverage, or nothing if there is no default."""
        model = self._replica.adapter.model
        precision = model.precision if self._precision is None else self._precision
        return json_threshold(model, precision) if precision else {}

    async def health(self, _: Request) -> Any:
        """Answer 200 even while the log fails, because a load balancer would otherwise stop the predictions too."""
        status = "ok" if self._writer.last_error is None else "not learning"
        return {"status": status, "position": self._replica.state.applied.position}
