"""What a replica knows of the log besides the model. It follows from the entries alone, so all replicas agree."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from .review.queue import ReviewQueue

# Replays depend on these two, so they cannot be tuned.
RETENTION_PERIODS = 4  # The last snapshot of each period is kept.
MAX_REPLAY_RATIO = 4  # With no end to the retention, undoing the change from N changes ago replays at most 4N.
# A snapshot's header stores the fields under these names, which are part of the log's format.
STORED_NAMES = {
    "origin": "origin",
    "has_integer_keys": "integer_keys",
    "applied": "place",
    "snapshots": "snapshots",
    "min_snapshot_position": "least_snapshot",
    "trimmed": "trimmed",
    "reverted": "void",
    "first_entry_time": "first_time",
    "last_undo": "last_undo",
    "unreplaced": "unreplaced",
}


class LogPoint(NamedTuple):
    """The end of an entry."""

    position: int
    time: int
    n_changes: int  # Undos and refused changes count, because they too can be trimmed only after a snapshot.


START = LogPoint(0, 0, 0)


def is_in_spans(spans: list[list[int]], position: int) -> bool:
    """The spans are sorted pairs of a first and a last position, and do not overlap."""
    n_before = bisect.bisect(spans, [position, math.inf])
    return n_before > 0 and position <= spans[n_before - 1][1]


@dataclasses.dataclass
class LogState:
    origin: str  # The checksum of the model that the log began with.
    has_integer_keys: bool  # Whether the JSON key "7" stands for the model's feature or column 7.
    applied: LogPoint  # The model holds the log up to here.
    snapshots: list[LogPoint]  # These hold nothing that was undone later. An undo can reach back to the first.
    min_snapshot_position: int = 1  # An earlier snapshot that is registered late is out of date, and is ignored.
    trimmed: int = 0  # The entries up to this position are past the retention, and may be deleted.
    reverted: list[list[int]] = dataclasses.field(default_factory=list)  # Refused or undone [first, last] spans.
    first_entry_time: int = 0  # It tells apart two logs that began with the same model.
    last_undo: int = 0  # A snapshot or a model's file from before this position may hold what has been undone.
    review: ReviewQueue = dataclasses.field(default_factory=ReviewQueue)
    # The log maps an id to its latest position, even if the item there is a replacement that was refused. Each pair
    # has the position of such a replacement, and that of the earlier change, which stays in force.
    unreplaced: list[list[int]] = dataclasses.field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        data = data | {"place": LogPoint(*data["place"]), "snapshots": [LogPoint(*one) for one in data["snapshots"]]}
        review = ReviewQueue.from_json(data["review"]) if "review" in data else ReviewQueue()
        return cls(**{field: data[stored] for field, stored in STORED_NAMES.items() if stored in data}, review=review)

    def to_json(self) -> dict[str, Any]:
        fields = {stored: getattr(self, field) for field, stored in STORED_NAMES.items()}
        return fields | {"review": self.review.to_json()}

    def copy(self) -> Self:
        return dataclasses.replace(self, review=self.review.copy())  # The lists are replaced, and never changed.

    def is_live(self, position: int) -> bool:
        """Whether the change at that position is in the model and within the retention."""
        return position > self.trimmed and not is_in_spans(self.reverted, position)

    def position_of_change(self, position_of_id: int) -> int:
        """Return the position of the change that an id stands for, given the id's position in the log."""
        return next((kept for refused, kept in self.unreplaced if refused == position_of_id), position_of_id)

    def is_in_reach(self, position: int) -> bool:
        """Whether a snapshot from before that position is kept, so that it can be undone."""
        return position > self.snapshots[0].position

    def is_live_or_set_aside(self, position: int) -> bool:
        """Whether a change is live, or was set aside when the model's file was replaced.

        The model no longer holds a change that was set aside, but nobody has undone it, so it is still valid data.
        """
        return self.is_live(position) or self.trimmed < position <= self.snapshots[0].position

    def revert(self, spans: Iterable[list[int]]) -> None:
        """Add spans to `reverted`, which stays sorted and free of overlaps."""
        merged: list[list[int]] = []
        for first, last in sorted([*self.reverted, *spans]):
            if merged and first <= merged[-1][1] + 1:
                merged[-1][1] = max(merged[-1][1], last)
            else:
                merged.append([first, last])
        self.reverted = merged

    def apply_maintenance(self, snapshot: LogPoint | None, retention: float, now: int) -> None:
        """Register a new snapshot, and release the snapshots and entries that no undo within the retention needs."""
        snapshots = self.snapshots
        if snapshot and snapshot.position >= self.min_snapshot_position:
            snapshots, self.min_snapshot_position = [*snapshots, snapshot], snapshot.position + 1
        if n_expired := sum(point.time < now - retention for point in snapshots):
            snapshots = snapshots[n_expired - 1 :]  # The earliest possible undo starts from the last expired one.
            self.trimmed = snapshots[0].position
            self.reverted = [span for span in self.reverted if span[1] > self.trimmed]
            self.unreplaced = [pair for pair in self.unreplaced if pair[1] > self.trimmed]
            self.review.keep(lambda position: position > self.trimmed)
        kept = _ever_sparser(snapshots) if retention == math.inf else _last_of_each_period(snapshots, retention)
        self.snapshots = sorted({snapshots[0], *kept, *snapshots[-2:]})

    def can_trim(self, retention: float, now: int) -> bool:
        return any(point.time < now - retention and point.position > self.trimmed for point in self.snapshots)


def _last_of_each_period(snapshots: list[LogPoint], retention: float) -> list[LogPoint]:
    period = max(retention // RETENTION_PERIODS, 1)
    return [one for one, later in itertools.pairwise(snapshots) if one.time // period < later.time // period]


def _ever_sparser(snapshots: list[LogPoint]) -> list[LogPoint]:
    """Keep a snapshot only if, without it, an undo of a change just before the next one would replay too much."""
    kept, end = snapshots[:1], snapshots[-1].n_changes
    for one, later in itertools.pairwise(snapshots[1:]):
        if end - kept[-1].n_changes > MAX_REPLAY_RATIO * (end - later.n_changes):
            kept.append(one)
    return kept
