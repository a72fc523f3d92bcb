"""The one thread that changes the model. Requests that arrive together share a commit."""

import contextlib
import dataclasses
import itertools
import queue
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any, NamedTuple

from . import tuning
from .known_ids import new_items
from .log import REVIEW_KINDS, UNDO, Change, Full, InDoubt, PendingEntry, Refused, Unavailable
from .replica import Applied, Replica
from .snapshots import Snapshotter
from .undo import UndoResolver


class CommitResult(NamedTuple):
    are_new: list[bool]  # An item is not new if it is a retry.
    time: int | None  # It is None if nothing was appended.
    details: list[dict[str, Any]]  # For each new item, the fields that its answer gains. They are lost if in doubt.


@dataclasses.dataclass(slots=True)
class QueuedChange:
    change: Change
    future: Future[CommitResult]
    are_new: list[bool] = dataclasses.field(default_factory=list)
    in_doubt_until: float = 0  # Once the log may have the change, the writer tries until then to find its outcome.
    result: CommitResult | None = None  # An undo or a replacement has its result before its erasure is done.
    out_of_reach: list[int] = dataclasses.field(default_factory=list)  # An undo erases these, and cannot revert them.
    n_still_learned: int = 0  # The model may hold this many of them.

    def succeed(self, result: CommitResult) -> None:
        if self.change.kind == UNDO or any(item.get("replace") for item in self.change.items):
            self.result = result
        else:
            self.future.set_result(result)


Pending = tuple[list[QueuedChange], PendingEntry]  # Only an entry of undos is for several requests.


def _merged(undos: list[Pending]) -> Pending:
    entries = [entry for _, entry in undos]
    change = Change(UNDO, [one.change.ids[0] for one in entries], [one.change.items[0] for one in entries])
    return [group[0] for group, _ in undos], PendingEntry(change, [one.id_positions[0] for one in entries])


class Writer:
    def __init__(self, replica: Replica, snapshotter: Snapshotter) -> None:
        self.replica, self._snapshotter, self.retention = replica, snapshotter, snapshotter.policy.retention
        self.last_error: str | None = None  # It says why learning has stopped, and is None while learning works.
        self._failed_at, self._is_full, self._is_closing = 0.0, False, False
        self._queue = queue.SimpleQueue[QueuedChange | None]()  # None asks the thread to stop.
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, change: Change) -> Future[CommitResult]:
        """Queue a change. Its future may raise `Refused`, `Unavailable` or `InDoubt`."""
        future = Future[CommitResult]()
        future.set_running_or_notify_cancel()  # A client that disconnects must not cancel the change.
        self._queue.put(QueuedChange(change, future))
        return future

    def close(self) -> bool:
        """Finish the queued requests, and return whether the model's file is up to date."""
        self._queue.put(None)
        self._thread.join()
        return self._snapshotter.close(is_log_usable=self.last_error is None)

    def _run(self) -> None:
        requests: list[QueuedChange] = []
        while requests or not self._is_closing or not self._queue.empty():
            self._add_queued(requests)
            try:
                has_room = self._commit_all([request for request in requests if request.result is None])
                self._erase_and_answer([request for request in requests if request.result is not None])
                if has_room:
                    self._set_error(None)
                elif self.last_error and time.monotonic() > self._failed_at + tuning.LOG_RETRY_INTERVAL:
                    self._snapshotter.probe_log()
                    self._set_error(None)
            except Exception as error:  # The thread must survive any error, so that the next round can try again.
                self._set_error(error)
                for request in requests:
                    if not request.future.done() and request.in_doubt_until < time.monotonic():
                        failure = InDoubt if request.in_doubt_until else Unavailable
                        request.future.set_exception(failure(self.last_error))
            requests = [request for request in requests if not request.future.done()]
            try:
                self._snapshotter.maybe_snapshot(self.last_error is None, self._is_full)
            except Exception as error:
                self._set_error(error)

    def _add_queued(self, requests: list[QueuedChange]) -> None:
        """Wait briefly for a request, and add all that are queued to those left from the last round."""
        timeout = tuning.IDLE_INTERVAL
        if not self.last_error and (requests or self.replica.log.is_shared):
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
        self.last_error, self._is_full = message, isinstance(error, Full)
        if message:
            self._failed_at = time.monotonic()

    def _commit_all(self, requests: list[QueuedChange]) -> bool:
        """Commit the changes and then the undos, which must see them. Return whether the log took a change."""
        undos = [request for request in requests if request.change.kind == UNDO]
        changes = [request for request in requests if request.change.kind != UNDO]
        try:
            has_room = self._commit(changes)
        except Full as error:
            if not undos:
                raise
            has_room = False
            for request in changes:
                if not request.future.done():
                    request.future.set_exception(error)
        if undos:
            self._commit(undos)
        return has_room

    def _commit(self, requests: list[QueuedChange]) -> bool:
        """Append and apply requests, of which all or none are undos. Return whether the log was written to.

        If another request takes one of its ids first, a request stays unanswered until the next round.
        """
        log, ids = self.replica.log, [change_id for request in requests for change_id in request.change.ids]
        positions = dict(zip(ids, log.positions_of(ids), strict=True)) if ids else {}
        self.replica.catch_up()
        are_valid, resolver = self._validate_together(requests), UndoResolver(self.replica, self.retention)
        pending: list[Pending] = []
        for request in requests:
            try:
                if entry := self._prepare(request, positions, are_valid, resolver):
                    pending.append(([request], entry))
            except Refused as refusal:
                request.future.set_exception(refusal)
        if not pending:
            return False
        are_undos = requests[0].change.kind == UNDO
        # Undos form one entry, so that they share a replay. A full log takes it, since it frees room.
        self._append([_merged(pending)] if are_undos else pending, even_if_full=are_undos)
        return True

    def _append(self, pending: list[Pending], even_if_full: bool) -> None:
        def mark_in_doubt(groups: Iterable[list[QueuedChange]]) -> None:
            deadline = time.monotonic() + tuning.IN_DOUBT_TIMEOUT
            for request in itertools.chain.from_iterable(groups):
                request.in_doubt_until = request.in_doubt_until or deadline

        try:
            ends = self.replica.log.append([entry for _, entry in pending], even_if_full)
        except InDoubt:
            mark_in_doubt(group for group, _ in pending)
            raise
        appended = {end: group for end, (group, _) in zip(ends, pending, strict=True) if end}
        mark_in_doubt(appended.values())
        for end, outcome in self.replica.catch_up(appended).items():
            for index, request in enumerate(appended[end]):
                if isinstance(outcome, Applied):
                    details = outcome.details[index : index + sum(request.are_new)]
                    request.succeed(CommitResult(request.are_new, outcome.time, details))
                else:
                    request.future.set_exception(outcome)

    def _erase_and_answer(self, requests: list[QueuedChange]) -> None:
        if requests:
            self._snapshotter.erase_undone(position for request in requests for position in request.out_of_reach)
        for request in requests:
            assert request.result
            if request.n_still_learned and request.result.details:
                request.result.details[0]["out_of_reach"] = request.n_still_learned
            request.future.set_result(request.result)

    def _validate_together(self, requests: list[QueuedChange]) -> bool:
        """Return True if one check shows all requests to be valid. That costs little more than checking one."""
        if len(requests) < 2 or any(request.change.kind != "learn" for request in requests):
            return False
        try:
            self.replica.adapter.validate("learn", [item for request in requests for item in request.change.items])
        except Refused:
            return False
        return True

    def _prepare(
        self, request: QueuedChange, positions: dict[str, int], is_validated: bool, resolver: UndoResolver
    ) -> PendingEntry | None:
        """Return the entry for the request's new items, or give it its result if there is nothing to append."""
        kind, ids, sent, _ = request.change
        logged = new_items(self.replica, request.change, positions)
        are_new, items = [item is not None for item in logged], [item for item in logged if item is not None]
        if not items:
            # If the request was in doubt, its own append stored the ids, so the items that were new then still are.
            request.succeed(CommitResult(request.are_new if request.in_doubt_until else are_new, None, []))
            return None
        request.are_new = are_new
        if kind == UNDO:
            undo, request.n_still_learned = resolver.resolve(items[0])
            items, request.out_of_reach = [undo], undo.get("out_of_reach", [])
            if not any(undo.values()):
                request.succeed(CommitResult(are_new, None, [{"undone": 0, "lapsed": []}]))
                return None
        elif kind not in REVIEW_KINDS:
            if not is_validated:
                self.replica.adapter.validate(kind, sent)
            resolver.check_reach([item["replaces"] for item in items if "replaces" in item])
        change = Change(kind, list(itertools.compress(ids, are_new)), items)
        return PendingEntry(change, [positions[change_id] for change_id in change.ids])
