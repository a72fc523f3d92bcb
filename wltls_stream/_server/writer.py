"""The one thread that changes the model. Requests that arrive together share a commit."""

import contextlib
import dataclasses
import queue
import threading
import time
from concurrent.futures import Future
from itertools import compress
from typing import Any, NamedTuple

from . import tuning
from .log import Change, InDoubt, PendingEntry, Refused, Unavailable
from .replica import Applied, Replica
from .snapshots import Snapshotter
from .undo import resolve_undo


class CommitResult(NamedTuple):
    are_new: list[bool]  # An item is not new if its id had been seen before.
    time: int | None  # It is None if nothing was appended.
    details: dict[str, Any]


@dataclasses.dataclass(slots=True)
class Request:
    change: Change
    future: Future[CommitResult]
    are_new: list[bool] = dataclasses.field(default_factory=list)
    in_doubt_until: float = 0  # Once the log may have the change, the writer tries until then to find its outcome.


class Writer:
    def __init__(self, replica: Replica, snapshotter: Snapshotter) -> None:
        self.replica, self._snapshotter = replica, snapshotter
        self.last_error: str | None = None  # It says why learning has stopped, and is None while learning works.
        self._failed_at, self._is_closing = 0.0, False
        self._queue = queue.SimpleQueue[Request | None]()  # None asks the thread to stop.
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, change: Change) -> Future[CommitResult]:
        """Queue a change. Its future may raise `Refused`, `Unavailable` or `InDoubt`."""
        future = Future[CommitResult]()
        future.set_running_or_notify_cancel()  # A client that disconnects must not cancel the change.
        self._queue.put(Request(change, future))
        return future

    def close(self) -> bool:
        """Finish the queued requests, and return whether the model's file is up to date."""
        self._queue.put(None)
        self._thread.join()
        return self._snapshotter.close(is_log_usable=self.last_error is None)

    def _run(self) -> None:
        requests: list[Request] = []
        while requests or not self._is_closing or not self._queue.empty():
            self._add_queued(requests)
            try:
                if self._commit(requests):
                    self._set_error(None)
                elif self.last_error and time.monotonic() > self._failed_at + tuning.LOG_RETRY_INTERVAL:
                    self._snapshotter.append_maintenance()  # Only a write shows that writing works again.
                    self._set_error(None)
            except Exception as error:  # The thread must survive any error, so that the next round can try again.
                self._set_error(error)
                for request in requests:
                    if not request.future.done() and request.in_doubt_until < time.monotonic():
                        failure = InDoubt if request.in_doubt_until else Unavailable
                        request.future.set_exception(failure(self.last_error))
            requests = [request for request in requests if not request.future.done()]
            try:
                self._snapshotter.maybe_snapshot(is_log_usable=self.last_error is None)
            except Exception as error:
                self._set_error(error)

    def _add_queued(self, requests: list[Request]) -> None:
        """Wait briefly for a request, and add all that are queued to those left from the last round."""
        timeout = tuning.IDLE_INTERVAL
        if self.replica.log.is_shared and not self.last_error:
            timeout = 0 if requests else tuning.FOLLOW_INTERVAL
        with contextlib.suppress(queue.Empty):
            while len(requests) < tuning.MAX_COMMIT_REQUESTS:
                if (request := self._queue.get(timeout=timeout)) is None:
                    self._is_closing = True
                else:
                    requests.append(request)
                timeout = 0

    def _set_error(self, error: Exception | None) -> None:
        message = None if error is None else str(error) if isinstance(error, OSError) else repr(error)
        if message != self.last_error:
            self.replica.notify(f"Learning has stopped: {message}" if message else "Learning goes on")
        self.last_error = message
        if message:
            self._failed_at = time.monotonic()

    def _commit(self, requests: list[Request]) -> bool:
        """Append, apply and answer the requests, and return whether the log was written to.

        If another request takes one of its ids first, a request stays unanswered until the next round.
        """
        log, ids = self.replica.log, [change_id for request in requests for change_id in request.change.ids]
        positions = dict(zip(ids, log.positions_of(ids), strict=True)) if ids else {}
        self.replica.catch_up()
        are_valid = self._validate_together(requests)
        pending = [(request, entry) for request in requests if (entry := self._prepare(request, positions, are_valid))]
        if not pending:
            return False
        deadline = time.monotonic() + tuning.IN_DOUBT_TIMEOUT
        try:
            ends = log.append([entry for _, entry in pending])
        except InDoubt:
            for request, _ in pending:
                request.in_doubt_until = request.in_doubt_until or deadline
            raise
        appended = {end: request for end, (request, _) in zip(ends, pending, strict=True) if end}
        for request in appended.values():
            request.in_doubt_until = request.in_doubt_until or deadline
        for end, outcome in self.replica.catch_up(appended).items():
            if isinstance(outcome, Applied):
                appended[end].future.set_result(CommitResult(appended[end].are_new, *outcome))
            else:
                appended[end].future.set_exception(outcome)
        return True

    def _validate_together(self, requests: list[Request]) -> bool:
        """Return True if one check shows all requests to be valid. That costs little more than checking one."""
        if len(requests) < 2 or any(request.change.kind != "learn" for request in requests):
            return False
        try:
            self.replica.adapter.validate("learn", [item for request in requests for item in request.change.items])
        except Refused:
            return False
        return True

    def _prepare(self, request: Request, positions: dict[str, int], is_validated: bool) -> PendingEntry | None:
        """Return the entry for the request's new items. If it is invalid or has none, answer it and return None."""
        kind, ids, items, _ = request.change
        first_index = {change_id: index for index, change_id in reversed(list(enumerate(ids)))}
        are_new = [
            first_index[one] == i and not self.replica.state.is_live(positions[one]) for i, one in enumerate(ids)
        ]
        if not any(are_new):
            # If the request was in doubt, its own append stored the ids, so the items that were new then still are.
            request.future.set_result(CommitResult(request.are_new if request.in_doubt_until else are_new, None, {}))
            return None
        request.are_new = are_new
        try:
            if kind == "undo":
                items = [{"spans": resolve_undo(self.replica, items[0], self._snapshotter.policy.retention)}]
                if not items[0]["spans"]:
                    request.future.set_result(CommitResult(are_new, None, {"undone": 0, "lapsed": []}))
                    return None
            elif not is_validated:
                self.replica.adapter.validate(kind, items)
        except Refused as refusal:
            request.future.set_exception(refusal)
            return None
        change = Change(kind, list(compress(ids, are_new)), list(compress(items, are_new)))
        return PendingEntry(change, [positions[change_id] for change_id in change.ids])
