"""Snapshots and trimming. The model is copied between two entries, and a background thread writes the copy."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from .._estimator import internal_api
from . import tuning
from .erasure import Eraser
from .log import MAINTENANCE, SECOND, Change, Gone, Log, PendingEntry, entries_between, local_time, new_id
from .log_state import LogPoint, LogState
from .replica import Replica


class SnapshotPolicy(NamedTuple):
    retention: float  # An undo can reach back this many microseconds, which may be infinite.
    snapshot_every: int  # A snapshot is due after this many changes.


def capture(model: Any, state: LogState) -> Callable[[Path], None]:
    """Copy the model now, and return a function that saves the copy with the log's state in its header."""
    return internal_api.deferred_save(model, {"log": state.to_json()})


def trim(log: Log, state: LogState) -> None:
    """Delete the snapshots and entries that `state` has released. No replica can need those again."""
    for position in set(log.snapshot_positions()) - {point.position for point in state.snapshots}:
        if position < state.min_snapshot_position:  # A newer one may be waiting to be registered.
            log.drop_snapshot(position)
    if (trimmed := log.head().trimmed) >= state.trimmed:
        return
    entries = ((positions[-1], change.ids) for positions, _, change in entries_between(log, trimmed, state.trimmed))
    try:
        while batch := list(itertools.islice(entries, tuning.READ_BATCH_ENTRIES)):
            log.trim(batch[-1][0], [change_id for _, ids in batch for change_id in ids])
    except Gone:
        pass  # Another replica is trimming the same entries, and is further along.
    log.purge_deleted()


def append_maintenance(
    replica: Replica, snapshot: LogPoint | None, retention: float, even_if_full: bool = True
) -> None:
    """Decide through the log which snapshots are kept, so that no replica drops one that another relies on."""
    item = {"snapshot": snapshot, "retention": None if retention == math.inf else retention}
    replica.log.append([PendingEntry(Change(MAINTENANCE, [new_id()], [item]), [0])], even_if_full)
    replica.catch_up()


class Snapshotter:
    """A snapshot is written to the model's file, copied to the log, and then registered by a maintenance entry."""

    def __init__(self, replica: Replica, path: Path, file_point: LogPoint | None, policy: SnapshotPolicy) -> None:
        self._replica, self._path, self.policy = replica, path, policy
        self._file_point = file_point  # The model's file holds the log up to here. None means it must be written.
        self._unregistered: LogPoint | None = None
        self._pool, self._job = ThreadPoolExecutor(1, "snapshots"), Future[None]()
        self._job.set_result(None)
        self._paused_until, self._eraser = 0.0, Eraser(replica.log)
        self._all_saved_at = local_time()  # The last time at which there was nothing to save.

    def maybe_snapshot(self, is_log_usable: bool, is_log_full: bool) -> None:
        """Start a snapshot or a trim if one is due. Only the writer's thread may call this, between entries."""
        if not self._job.done():
            return
        now, state = local_time(), self._replica.state
        if self._is_file_current() and state.snapshots[-1].n_changes == state.applied.n_changes:
            self._all_saved_at = now
        if is_log_usable or is_log_full:
            self._register_and_trim(now)
        if self._job.done() and time.monotonic() >= self._paused_until:
            # Once the last entry is past the retention, a snapshot frees them all, so even a full log must take it.
            is_urgent = is_log_full and self._replica.state.applied.time < now - self.policy.retention
            copy_to_log = (is_log_usable or is_urgent) and self._is_outdated(self._replica.state.snapshots[-1], now)
            if copy_to_log or self._file_point is None or self._is_outdated(self._file_point, now):
                self._start_snapshot(copy_to_log, is_urgent)

    def close(self, is_log_usable: bool) -> bool:
        """Take a last snapshot, and return whether the model's file is up to date."""
        self._job.result()
        newest = self._unregistered or self._replica.state.snapshots[-1]
        copy_to_log = is_log_usable and newest.n_changes != self._replica.state.applied.n_changes
        if copy_to_log or not self._is_file_current():
            self._start_snapshot(copy_to_log)
            self._job.result()
        is_saved = self._is_file_current()
        try:
            if is_log_usable:
                self._register_and_trim(local_time())
        except OSError as error:
            self._replica.notify(f"The log was not trimmed: {error}")
        self._pool.shutdown()
        return is_saved and self._replica.is_consistent

    def erase_undone(self, out_of_reach: Iterable[int] = ()) -> None:
        """Remove all that has been undone from the model's file, the snapshots and the entries, and wait for that.

        The entries come last, because a replica that finds one erased goes on from the newest snapshot.
        """
        self._job.result()
        state = self._replica.state
        if any(point and point.position < state.last_undo for point in (state.snapshots[-1], self._file_point)):
            self._prepare_snapshot(copy_to_log=True, is_urgent=True)()
            self.append_maintenance()
        trim(self._replica.log, self._replica.state)
        self._eraser.erase(self._replica.state, out_of_reach)

    def append_maintenance(self) -> None:
        append_maintenance(self._replica, self._unregistered, self.policy.retention)
        self._unregistered = None

    def probe_log(self) -> None:
        """Raise unless the log takes changes again, which only a write can show."""
        append_maintenance(self._replica, None, self.policy.retention, even_if_full=False)

    def _is_file_current(self) -> bool:
        return self._file_point is not None and self._file_point.n_changes == self._replica.state.applied.n_changes

    def _is_outdated(self, saved: LogPoint, now: int) -> bool:
        state = self._replica.state
        n_unsaved, age = state.applied.n_changes - saved.n_changes, now - max(saved.time, self._all_saved_at)
        is_old = age > min(tuning.MAX_UNSAVED_AGE * SECOND, self.policy.retention / 4)
        has_unsaved_undo = saved.position < state.last_undo
        return n_unsaved != 0 and (is_old or has_unsaved_undo or n_unsaved >= self.policy.snapshot_every)

    def _start_job(self, job: Callable[[], None], failure_message: str) -> None:
        def run() -> None:
            try:
                job()
            except (OSError, MemoryError) as error:
                self._paused_until = max(self._paused_until, time.monotonic() + tuning.SNAPSHOT_RETRY_INTERVAL)
                self._replica.notify(f"{failure_message}: {str(error) or 'out of memory'}")

        self._job = self._pool.submit(run)

    def _start_snapshot(self, copy_to_log: bool, is_urgent: bool = False) -> None:
        if self._replica.is_consistent:
            save = self._prepare_snapshot(copy_to_log, is_urgent)
            self._start_job(save, "No snapshot was saved, and the log keeps all changes")

    def _prepare_snapshot(self, copy_to_log: bool, is_urgent: bool) -> Callable[[], None]:
        """Copy the model now, and return a function that saves the copy."""
        started, state = time.monotonic(), self._replica.state.copy()
        self._paused_until = started + tuning.SNAPSHOT_RETRY_INTERVAL  # This holds if the copy runs out of memory.
        write = capture(self._replica.adapter.model, state)

        def save() -> None:
            write(self._path)  # The file is written first, so that it is never behind the log's newest snapshot.
            self._file_point = state.applied
            if copy_to_log and self._replica.log.put_snapshot(state.applied.position, self._path, is_urgent):
                self._unregistered = state.applied
            pause = max(tuning.SNAPSHOT_PAUSE_FACTOR * (time.monotonic() - started), tuning.MIN_SNAPSHOT_PAUSE)
            self._paused_until = time.monotonic() + pause

        return save

    def _register_and_trim(self, now: int) -> None:
        log, state, retention = self._replica.log, self._replica.state, self.policy.retention
        # The log's clock decides, but the local one is asked first, because that saves a call to Redis.
        if self._unregistered or (state.can_trim(retention, now) and state.can_trim(retention, log.now())):
            self.append_maintenance()
            new_state = self._replica.state.copy()
            self._start_job(lambda: trim(log, new_state), "The log was not trimmed")
