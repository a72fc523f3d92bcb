"""Decide which predictions a person should see, and put them in the queue."""

import asyncio
import contextlib
import random
from collections.abc import Iterator
from typing import Any

from ..._estimator.label_matching import label_key
from ..changes import Changes
from ..items import Item
from ..log import Unavailable
from ..replica import Replica
from ..tuning import AUDIT_SHARE, MAX_SERVED_TAGS, REVIEW_PRECISION


class Questions:
    def __init__(self, replica: Replica, changes: Changes, precision: float | None, max_queue: int) -> None:
        self._replica, self._changes, self._precision, self.max_queue = replica, changes, precision, max_queue
        self._n_reserved = 0
        # These predictions are counted in the log along with the next question, so that they cost no entry.
        self._n_requests = self._n_automatic = 0

    @property
    def precision(self) -> float:
        """The default for examples that may be reviewed. Without one the model would never be unsure."""
        return self._precision or self._replica.adapter.model.precision or REVIEW_PRECISION

    @property
    def room(self) -> int:
        return max(self.max_queue - len(self._replica.state.review.waiting) - self._n_reserved, 0)

    @property
    def automated_share(self) -> float | None:
        queue = self._replica.state.review
        n_requests = queue.n_requests + self._n_requests
        return (queue.n_automatic + self._n_automatic) / n_requests if n_requests else None

    @contextlib.contextmanager
    def reserving(self, n_questions: int) -> Iterator[None]:
        """Hold room for questions that are on their way to the log."""
        self._n_reserved += n_questions
        try:
            yield
        finally:
            self._n_reserved -= n_questions

    def is_sure(self, x: Any, among: list[Any] | None, label: Any) -> bool:
        """`label` is the answer at a precision. A tagger is unsure if it would give more tags without the precision."""
        adapter = self._replica.adapter
        if not adapter.has_tags:
            return label is not None
        return bool(label) and set(label).issuperset(adapter.predict(x, 1, among, 0, False)["label"])

    def triage(self, x: Any, among: list[Any] | None, label: Any) -> Item:
        """Return the fields of a question that say whether it `waits`, and for an audit, what is being checked."""
        if not self.is_sure(x, among, label):
            return {"waits": True}
        if random.random() >= AUDIT_SHARE:
            return {"waits": False}
        audited = list(map(label_key, label if isinstance(label, list) else [label]))
        return {"waits": True, "audited": audited, "check_rate": AUDIT_SHARE}

    async def ask(self, bodies: list[Any], answers: list[Item]) -> None:
        """Queue the predictions that ask for review and need it, and tell each answer what became of it."""
        asking = [(body, answer) for body, answer in zip(bodies, answers, strict=True) if body.get("review")]
        if self._replica.adapter.has_tags:  # A tagger has to predict again.
            items = await asyncio.to_thread(lambda: [self._question(*pair) for pair in asking])
        else:
            items = [self._question(*pair) for pair in asking]
        self._n_requests += len(items)
        self._n_automatic += sum("audited" in item or not item["waits"] for item in items)
        queued, room = list[tuple[Any, Item, Item]](), self.room
        for (body, answer), item in zip(asking, items, strict=True):
            if item["waits"] and len(queued) < room:
                queued.append((body["id"], item, answer))
            else:
                answer["review"] = "full" if item["waits"] and "audited" not in item else None
        if queued:
            await self._commit(*map(list, zip(*queued, strict=True)))

    def _question(self, body: Any, answer: Item) -> Item:
        item = self.triage(body["x"], body.get("among"), answer["label"])
        if not item["waits"]:
            return item
        if self._replica.adapter.has_tags:
            answer = self._replica.adapter.predict(body["x"], MAX_SERVED_TAGS, body.get("among"), 0, False)
        served = list(map(list, zip(answer["labels"], answer["probabilities"], strict=True)))
        item |= {"served": served if self._replica.adapter.has_tags else served[:1]} if served else {}
        return item | {name: body[name] for name in ("x", "among", "subject") if body.get(name) is not None}

    async def _commit(self, ids: list[Any], items: list[Item], answers: list[Item]) -> None:
        counts = items[0]["counts"] = self._n_requests, self._n_automatic
        self._n_requests = self._n_automatic = 0
        try:
            with self.reserving(len(items)):
                are_new = (await self._changes.commit("question", ids, items)).are_new
        except Unavailable:  # Predictions go on while the log fails.
            are_new, statuses = [False], ["unavailable"] * len(items)
        else:
            statuses = ["audit" if "audited" in item else "queued" for item in items]
            statuses = [status if is_new else "known" for status, is_new in zip(statuses, are_new, strict=True)]
        if not are_new[0]:
            self._n_requests, self._n_automatic = self._n_requests + counts[0], self._n_automatic + counts[1]
        for answer, status in zip(answers, statuses, strict=True):
            answer["review"] = status
