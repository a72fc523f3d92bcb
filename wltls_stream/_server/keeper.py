"""Snapshots and trimming. The model is copied between two entries, and another thread writes the copy."""

import dataclasses
import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from .._estimator import internal_api
from .ids import new_id
from .ledger import Ledger, Place
from .log import ENTRIES_AT_ONCE, SECOND, Change, Draft, Gone, Log, entries_between
from .replica import Replica

LONGEST_UNSAVED = 300  # Seconds.
REST = 10  # Times as long as a snapshot took, so that a large model spends little of its time on them.


@dataclasses.dataclass(frozen=True)
class Policy:
    retention: int = 7 * 86_400 * SECOND
    snapshot_every: int = 10_000  # Changes.
    is_punctual: bool = False  # Whether learning waits for a snapshot, so that it comes after exactly so many.


def trim(log: Log, ledger: Ledger) -> None:
    """No replica can come to need again what the ledger has let go of."""
    for position in set(log.snapshots()) - {place.position for place in ledger.snapshots}:
        if position < ledger.snapshots[-1].position:
            log.drop_snapshot(position)
    if (trimmed := log.head().trimmed) >= ledger.trimmed:
        return
    entries = entries_between(log, trimmed, ledger.trimmed)
    try:
        while part := [(entry.last, change.ids) for entry, change in itertools.islice(entries, ENTRIES_AT_ONCE)]:
            log.forget(part[-1][0], [one for _, ids in part for one in ids])
    except Gone:
        pass  # Another replica is ahead at the same job.
    log.scrub()


def append_upkeep(replica: Replica, snapshot: Place | None, retention: int) -> None:
    change = Change("upkeep", [new_id()], [{"snapshot": snapshot, "retention": retention}])
    replica.log.append([Draft(change.as_text(), change.ids, [0])])
    replica.catch_up()


class Keeper:
    def __init__(self, replica: Replica, path: Path, saved: Place | None, policy: Policy, tell: Callable[[str], None]):
        self._replica, self._path, self._policy, self._tell = replica, path, policy, tell
        self._saved = saved  # The place of the model's own file.
        self._pool, self._job = ThreadPoolExecutor(1, "snapshots"), Future[None]()
        self._job.set_result(None)
        self._unannounced: Place | None = None
        self._rested_at = 0.0
        self._level_at = time.time_ns() // 1000  # When it last had nothing to save.

    def _is_due(self, since: Place | None, now: int) -> bool:
        place = self._replica.ledger.place
        if since is None or since.changes == place.changes:
            return since is None
        is_stale = now - max(since.time, self._level_at) > min(LONGEST_UNSAVED * SECOND, self._policy.retention // 4)
        is_undone = self._replica.ledger.least_snapshot > self._replica.ledger.snapshots[-1].position + 1
        return is_stale or is_undone or place.changes - since.changes >= self._policy.snapshot_every

    def tend(self, can_use_log: bool) -> None:
        """The thread that changes the model calls this, between entries."""
        if not self._job.done():
            return
        now, ledger = time.time_ns() // 1000, self._replica.ledger
        if self._saved and self._saved.changes == ledger.snapshots[-1].changes == ledger.place.changes:
            self._level_at = now
        if can_use_log:
            self._announce(now)
        if self._job.done() and time.monotonic() >= self._rested_at:
            is_for_log = can_use_log and self._is_due(self._replica.ledger.snapshots[-1], now)
            if is_for_log or self._is_due(self._saved, now):
                self._save(is_for_log)
        if self._policy.is_punctual:
            self._job.result()

    def close(self, can_use_log: bool) -> bool:
        """Return whether the model's file is up to date."""
        self._job.result()
        place = self._replica.ledger.place
        newest = self._unannounced or self._replica.ledger.snapshots[-1]
        is_for_log = can_use_log and newest.changes != place.changes
        if is_for_log or self._saved is None or self._saved.changes != place.changes:
            self._save(is_for_log)
            self._job.result()
        try:
            if can_use_log:
                self._announce(time.time_ns() // 1000)
        except OSError as error:
            self._tell(f"The log was not trimmed: {error}")
        self._pool.shutdown()
        return self._replica.is_sound and self._saved is not None and self._saved.changes == place.changes

    def _start(self, job: Callable[[], None], failure: str) -> None:
        def run() -> None:
            try:
                job()
            except (OSError, MemoryError) as error:
                self._rested_at = max(self._rested_at, time.monotonic() + 10)
                self._tell(f"{failure}: {str(error) or 'out of memory'}")

        self._job = self._pool.submit(run)

    def _save(self, is_for_log: bool) -> None:
        if not self._replica.is_sound:
            return
        began, ledger = time.monotonic(), self._replica.ledger.copy()
        self._rested_at = began + 10  # In case there is no memory for the copy.
        write = internal_api.deferred_save(self._replica.served.model, {"log": ledger.to_json()})

        def save() -> None:
            write(self._path)  # First, so that the file is never behind the newest snapshot.
            self._saved = ledger.place
            if is_for_log and self._replica.log.put_snapshot(ledger.place.position, self._path):
                self._unannounced = ledger.place
            rest = max(REST * (time.monotonic() - began), 0.5)
            self._rested_at = 0 if self._policy.is_punctual else time.monotonic() + rest

        self._start(save, "No snapshot was saved, and the log keeps all changes")

    def append_upkeep(self) -> None:
        append_upkeep(self._replica, self._unannounced, self._policy.retention)
        self._unannounced = None

    def _announce(self, now: int) -> None:
        """Which snapshots are kept is settled in the log, so that no replica drops one that another relies on."""
        log, retention = self._replica.log, self._policy.retention
        is_expired = self._replica.ledger.has_expired(retention, now) and self._replica.ledger.has_expired(
            retention, log.now()
        )
        if self._unannounced or is_expired:
            self.append_upkeep()
            ledger = self._replica.ledger.copy()
            self._start(lambda: trim(log, ledger), "The log was not trimmed")
