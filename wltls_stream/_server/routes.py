"""The routes, from a body's bytes to JSON data."""

import asyncio
from typing import Any

from .._estimator.json_output import json_label
from . import bodies
from .conveyor import Conveyor
from .ids import new_id
from .log import Change, InDoubt, Refused
from .writer import Receipt, Writer

TOP_K = 5
QUICK_BYTES = 16_384  # A longer body is worked on in a thread, so that it holds up no other request.
QUESTION, LESSON, UNDO = bodies.Parser(bodies.Question), bodies.Parser(bodies.Lesson), bodies.Parser(bodies.Undo)
REVISIONS: dict[str, bodies.Parser[Any]] = {
    "rename": bodies.Parser(bodies.Rename),
    "merge": bodies.Parser(bodies.Merge),
    "remove": bodies.Parser(bodies.Remove),
}


def _taken_id(body: Any) -> Any:
    return new_id() if (given := body.pop("id", None)) is None else given


class Routes:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._replica = writer, writer.replica
        self._conveyor = Conveyor(writer)

    async def predict(self, data: bytes) -> Any:
        if len(data) > QUICK_BYTES:
            return await asyncio.to_thread(lambda: self._answers(*QUESTION.one_or_list(data)))
        questions, is_list = QUESTION.one_or_list(data)
        if is_list or questions[0].get("explain"):
            return await asyncio.to_thread(self._answers, questions, is_list)
        return self._answer(questions[0])

    def _answer(self, question: Any) -> dict[str, Any]:
        served, get = self._replica.served, question.get
        return served.answer(question["x"], get("top_k") or TOP_K, get("among"), get("precision"), bool(get("explain")))

    def _answers(self, questions: list[Any], is_list: bool) -> Any:
        answers: list[dict[str, Any]] = []
        try:
            for question in questions:
                answers.append(self._answer(question))
        except Refused as refusal:
            raise Refused(f"item {len(answers)}: {refusal}" if is_list else str(refusal)) from None
        return answers if is_list else answers[0]

    async def _commit(self, kind: str, ids: list[Any], items: list[Any]) -> Receipt:
        try:
            return await self._conveyor.commit(Change(kind, list(map(str, ids)), items))
        except InDoubt as error:
            error.ids = ids  # type: ignore[attr-defined]
            raise

    async def learn(self, data: bytes) -> Any:
        is_quick = len(data) <= QUICK_BYTES
        lessons, is_list = LESSON.one_or_list(data) if is_quick else await asyncio.to_thread(LESSON.one_or_list, data)
        if not lessons:
            return []
        ids = list(map(_taken_id, lessons))
        items = [{name: value for name, value in lesson.items() if value is not None} for lesson in lessons]
        receipt = await self._commit("learn", ids, items)
        moment = bodies.as_iso(receipt.time)
        answers = [
            {"id": one, "duplicate": not is_new, "time": moment if is_new else None}
            for one, is_new in zip(ids, receipt.are_new, strict=True)
        ]
        return answers if is_list else answers[0]

    async def undo(self, data: bytes) -> Any:
        body = UNDO.one(data)
        if body.keys() not in ({"ids"}, {"since"}, {"since", "until"}):
            raise Refused("give either ids, or since and optionally until")
        wish: dict[str, Any] = {"ids": list(map(str, body["ids"]))} if "ids" in body else {"until": 2**62, **body}
        if wish.get("since", 0) > wish.get("until", 0):
            raise Refused("since is later than until")
        return {"undone": None, "lapsed": None} | (await self._commit("undo", [new_id()], [wish])).details

    async def revise(self, kind: str, data: bytes) -> Any:
        body = REVISIONS[kind].one(data)
        one = _taken_id(body)
        receipt = await self._commit(kind, [one], [body])
        return {"id": one, "duplicate": not receipt.are_new[0], "time": bodies.as_iso(receipt.time)}

    async def classes(self, _: bytes) -> Any:
        def listed() -> list[dict[str, Any]]:
            figures = self._replica.served.model.class_stats()
            return [{"label": json_label(label), **own} for label, own in figures.items()]

        return await asyncio.to_thread(listed)

    async def stats(self, _: bytes) -> Any:
        return self._replica.served.model.stats()

    async def health(self, _: bytes) -> Any:
        """It is ready even while the log fails, or a load balancer would stop the predictions too."""
        status = "ok" if self._writer.trouble is None else "not learning"
        return {"status": status, "position": self._replica.ledger.place.position}
