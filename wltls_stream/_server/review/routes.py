"""The handlers behind the review page, and those by which callers fetch decisions."""

import asyncio
from typing import Any

from ..._estimator.label_matching import label_text
from ..._tables import cell_text
from ..changes import Changes
from ..items import labels_of
from ..log import Conflict, LoggedItem, Refused
from ..messages import Request
from ..replica import Replica
from ..schemas import Parser, format_time
from . import decisions, schemas
from .claims import Claims
from .class_search import find_classes
from .questions import Questions
from .uploads import Uploads

N_SUGGESTIONS = {False: 5, True: 9}  # For a classifier and for a tagger. Each has a digit key.
ALREADY_DECIDED = "the question no longer waits: someone else has decided it, or it was removed"
parse_next = Parser(schemas.NextRequest).parse
parse_decide = Parser(schemas.DecideRequest).parse
parse_undo_decision = Parser(schemas.UndoDecisionRequest).parse
parse_decisions = Parser(schemas.DecisionsQuery).parse_query
parse_status = Parser(schemas.StatusQuery).parse_query
parse_classes = Parser(schemas.ClassesQuery).parse_query


class ReviewRoutes:
    def __init__(self, replica: Replica, changes: Changes, precision: float | None, max_queue: int) -> None:
        self._replica, self._changes, self._claims = replica, changes, Claims()
        self.questions = Questions(replica, changes, precision, max_queue)
        self.uploads = Uploads(replica, changes, self.questions)

    async def next(self, request: Request) -> Any:
        """Return the oldest question that this reviewer has not skipped, or the one with the given `id`."""
        body = parse_next(request.body)
        waiting = dict(self._replica.state.review.waiting)
        if body.get("file"):
            waiting = {key: question for key, question in waiting.items() if question.file == body["file"]}
        skipped, wanted = set(map(str, body.get("skipped", ()))), body.get("id")
        candidates = [str(wanted)] if wanted is not None and str(wanted) in waiting else waiting
        chosen = self._claims.claim(body["reviewer"], (one for one in candidates if one not in skipped))
        question = None if chosen is None else await asyncio.to_thread(self._presented, chosen)
        if chosen is not None and question is None and chosen not in self._replica.state.review.waiting:
            return await self.next(request)
        return {"waiting": len(waiting), "tags": self._replica.adapter.has_tags, "question": question}

    def _presented(self, question_id: str) -> dict[str, Any] | None:
        if (question := decisions.waiting_question(self._replica, question_id)) is None:
            return None
        item = question.item
        shown = {"id": question_id, "time": format_time(question.time), "audit": "audited" in item, "x": item["x"]}
        if "file" in item and (file := self.uploads.find_file(item["file"])):
            cells = [[name, cell_text(cell)] for name, cell in zip(file.item["header"], item["cells"], strict=False)]
            shown |= {"file": file.item["name"], "row": item["row"], "cells": cells}
        present = self._replica.state.review.present_label
        among = [present(label, question.position) for label in item["among"]] if "among" in item else None
        return shown | {"suggestions": self._suggestions(item["x"], among)}

    def _suggestions(self, x: Any, among: list[Any] | None) -> list[dict[str, Any]]:
        """Ask the model as it is now. Labels are sent as text, since a browser would round a long number."""
        adapter = self._replica.adapter
        try:
            answer = adapter.predict(x, N_SUGGESTIONS[adapter.has_tags], among, 0, True)
        except Refused:  # The reviewer gets the cause when deciding.
            return []
        reasons = {entry["label"]: entry["for"] for entry in answer["explanation"]}
        chosen = answer["label"] if adapter.has_tags else [answer["label"]]
        return [
            {"label": label_text(label), "probability": p, "chosen": label in chosen, "reasons": reasons.get(label, [])}
            for label, p in zip(answer["labels"], answer["probabilities"], strict=True)
        ]

    async def decide(self, request: Request) -> Any:
        body = parse_decide(request.body)
        if (question := await asyncio.to_thread(decisions.waiting_question, self._replica, str(body["id"]))) is None:
            raise Conflict(ALREADY_DECIDED)
        item: dict[str, Any] = {"x": question.item["x"], "question": question.position}
        if body["label"] is not None:
            item["y"] = body["label"]
        self._replica.adapter.drop_none_label(item)
        if not (body.get("allow_new") or all(map(self._replica.adapter.has_class, labels_of(item)))):
            raise Refused("the model has no such class, or no longer; to create it, set allow_new")
        await self._changes.add_vectors([item])
        try:
            result = await self._changes.commit("learn" if "y" in item else "reject", [question.id], [item])
        except Conflict:
            raise Conflict(ALREADY_DECIDED) from None
        if not result.are_new[0]:
            raise Conflict(ALREADY_DECIDED)
        return {"id": question.id, "time": format_time(result.time)}

    async def undo_decision(self, request: Request) -> Any:
        """Undo a decision, so that its question waits again.

        The request gives the decision's time, so that it cannot undo a newer decision of the same question.
        """
        body = parse_undo_decision(request.body)
        decision: LoggedItem | None = await asyncio.to_thread(decisions.latest_decision, self._replica, str(body["id"]))
        if decision is None or decision.time != body["time"] or "question" not in decision.item:
            raise Conflict("that decision has already been undone or replaced")
        return await self._changes.undo({"positions": [decision.position]})

    async def decisions(self, request: Request) -> Any:
        after = parse_decisions(request.query).get("after", 0)
        return await asyncio.to_thread(decisions.decisions_after, self._replica, after)

    async def status(self, request: Request) -> Any:
        return await asyncio.to_thread(decisions.status_of, self._replica, str(parse_status(request.query)["id"]))

    async def classes(self, request: Request) -> Any:
        query = parse_classes(request.query)
        options = query.get("search", ""), query.get("order", "match"), query.get("offset", 0)
        return await asyncio.to_thread(find_classes, self._replica.adapter.model, *options)

    async def summary(self, _: Request) -> Any:
        queue, stats = self._replica.state.review, self._replica.adapter.model.stats()
        n_right, n_answers = (sum(audit[part] for audit in queue.audits) for part in (0, 1))
        return {
            "waiting": len(queue.waiting),
            "max_queue": self.questions.max_queue,
            "automated": self.questions.automated_share,
            "precision": self.questions.precision,
            "audits": len(queue.audits),
            "audited_precision": n_right / n_answers if n_answers else None,
            "classes": stats["classes"],
            "examples": stats["examples"],
        }
