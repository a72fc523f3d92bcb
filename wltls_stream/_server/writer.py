"""The one thread that changes the model. Requests that arrive together share a commit."""

import dataclasses
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from itertools import compress
from typing import Any, NamedTuple

from .keeper import Keeper
from .log import Change, Draft, InDoubt, Refused, Unavailable
from .replica import Outcome, Replica
from .undoing import spans_of

PATIENCE = 15.0  # Seconds for which it tries to find out whether a change was appended.
RETRY = 1.0  # Seconds after a failure at which it tries the log again, if no request does.
MOST_AT_ONCE = 256


class Receipt(NamedTuple):
    are_new: list[bool]  # For each item. The others' ids had been seen before.
    time: int | None
    details: dict[str, Any]


@dataclasses.dataclass(slots=True)
class Request:
    change: Change
    future: Future[Receipt]
    are_new: list[bool] = dataclasses.field(default_factory=list)
    deadline: float = 0  # It is set while the log may have the change.


class Writer:
    def __init__(self, replica: Replica, keeper: Keeper, retention: int, tell: Callable[[str], None]) -> None:
        self.replica, self._keeper, self._retention, self._tell = replica, keeper, retention, tell
        self.trouble: str | None = None  # Why nothing can be learned at present.
        self._failed_at = 0.0
        self._arrivals = queue.SimpleQueue[Request | None]()
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, change: Change) -> Future[Receipt]:
        """The future raises `Refused`, `Unavailable` or `InDoubt`."""
        future = Future[Receipt]()
        future.set_running_or_notify_cancel()  # A client that hangs up cannot call it back.
        self._arrivals.put(Request(change, future))
        return future

    def close(self) -> bool:
        """Finish what has arrived, and return whether the model's file is up to date."""
        self._arrivals.put(None)
        self._thread.join()
        return self._keeper.close(self.trouble is None)

    def _gather(self, requests: list[Request]) -> list[Request]:
        pause = 0.2 if self.trouble or not self.replica.log.is_shared else 0 if requests else 0.02
        try:
            while len(requests) < MOST_AT_ONCE:
                if (request := self._arrivals.get(timeout=pause)) is None:
                    self._is_closing = True
                else:
                    requests.append(request)
                pause = 0
        except queue.Empty:
            pass
        return requests

    def _run(self) -> None:
        unsettled: list[Request] = []
        while not (self._is_closing and not unsettled and self._arrivals.empty()):
            requests = self._gather(unsettled)
            try:
                if self._commit(requests):
                    self._report(None)
                elif self.trouble and time.monotonic() > self._failed_at + RETRY:
                    self._keeper.append_upkeep()  # Only a write shows that writing works again.
                    self._report(None)
            except Exception as error:  # Whatever it is, predictions go on, and the next round tries again.
                self._report(error)
                self._give_up(requests)
            unsettled = [request for request in requests if not request.future.done()]
            try:
                self._keeper.tend(can_use_log=self.trouble is None)
            except Exception as error:
                self._report(error)

    def _report(self, error: Exception | None) -> None:
        trouble = None if error is None else str(error) if isinstance(error, OSError) else repr(error)
        if trouble != self.trouble:
            self._tell(f"Learning has stopped: {trouble}" if trouble else "Learning goes on")
        self.trouble = trouble
        if trouble:
            self._failed_at = time.monotonic()

    def _give_up(self, requests: list[Request]) -> None:
        for request in requests:
            if not request.future.done() and request.deadline < time.monotonic():
                request.future.set_exception((InDoubt if request.deadline else Unavailable)(self.trouble))

    def _commit(self, requests: list[Request]) -> bool:
        """Return whether anything was appended. A request that loses an id to another is left for the next round."""
        log, ids = self.replica.log, [one for request in requests for one in request.change.ids]
        positions = dict(zip(ids, log.find(ids), strict=True)) if ids else {}
        self.replica.catch_up()
        are_sound = self._are_sound_lessons(requests)
        drafts = [(request, draft) for request in requests if (draft := self._draft(request, positions, are_sound))]
        if not drafts:
            return False
        deadline = time.monotonic() + PATIENCE
        try:
            ends = log.append([draft for _, draft in drafts])
        except InDoubt:
            for request, _ in drafts:
                request.deadline = request.deadline or deadline
            raise
        appended = {end: request for end, (request, _) in zip(ends, drafts, strict=True) if end}
        for request in appended.values():
            request.deadline = request.deadline or deadline
        for end, outcome in self.replica.catch_up(appended).items():
            if isinstance(outcome, Outcome):
                appended[end].future.set_result(Receipt(appended[end].are_new, *outcome))
            else:
                appended[end].future.set_exception(outcome)
        return True

    def _are_sound_lessons(self, requests: list[Request]) -> bool:
        """One check of them all costs little more than a check of one."""
        if len(requests) < 2 or any(request.change.kind != "learn" for request in requests):
            return False
        try:
            self.replica.served.check("learn", [item for request in requests for item in request.change.items])
        except Refused:
            return False
        return True

    def _draft(self, request: Request, positions: dict[str, int], is_checked: bool) -> Draft | None:
        """Or answer the request, if it is wrong or has nothing new."""
        kind, ids, items = request.change
        firsts = {one: n for n, one in reversed(list(enumerate(ids)))}
        are_new = [firsts[one] == n and not self.replica.ledger.counts(positions[one]) for n, one in enumerate(ids)]
        if not (request.deadline and not any(are_new)):  # Or else the append that was in doubt has arrived.
            request.are_new = are_new
        try:
            if any(are_new) and kind == "undo":
                items = [{"spans": spans_of(self.replica, items[0], self._retention)}]
                if not items[0]["spans"]:
                    request.future.set_result(Receipt(are_new, None, {"undone": 0, "lapsed": []}))
                    return None
            elif any(are_new) and not is_checked:
                self.replica.served.check(kind, items)
        except Refused as refusal:
            request.future.set_exception(refusal)
            return None
        if not any(are_new):
            request.future.set_result(Receipt(request.are_new, None, {}))
            return None
        change = Change(kind, list(compress(ids, are_new)), list(compress(items, are_new)))
        return Draft(change.as_text(), change.ids, [positions[one] for one in change.ids])
