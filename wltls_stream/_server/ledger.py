"""What a replica knows of the log besides the model. It follows from the entries alone, so all replicas agree."""

import bisect
import copy
import dataclasses
import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

PERIODS = 4  # The retention is cut into so many, and the last snapshot of each is kept.

# Each field's name in a snapshot's header. These names are part of the log's format.
STORED_NAMES = {
    "origin": "origin",
    "integer_keys": "integer_keys",
    "place": "place",
    "snapshots": "snapshots",
    "least_snapshot": "least_snapshot",
    "trimmed": "trimmed",
    "void": "void",
    "first_time": "first_time",
}


class Place(NamedTuple):
    position: int
    time: int
    changes: int  # How many have come. Undos and refusals count, since they too need a snapshot before they can go.


@dataclasses.dataclass
class Ledger:
    origin: str
    integer_keys: bool  # JSON's keys are strings, so "7" must stand for 7 in a model that has such features or columns.
    place: Place
    snapshots: list[Place]  # Those that hold nothing that was undone later. An undo can reach back to the first.
    least_snapshot: int  # A snapshot from before this position comes too late to be one of them.
    trimmed: int = 0
    void: list[list[int]] = dataclasses.field(default_factory=list)  # The spans that were refused or undone.
    first_time: int = 0  # Of the first entry. It tells apart two logs that began with the same model.

    @classmethod
    def starting(cls, origin: str, integer_keys: bool) -> Self:
        return cls(origin, integer_keys, Place(0, 0, 0), [Place(0, 0, 0)], 1)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        places: dict[str, Any] = {"place": Place(*data["place"]), "snapshots": [Place(*s) for s in data["snapshots"]]}
        fields = {stored: field for field, stored in STORED_NAMES.items()}
        return cls(**{fields[stored]: value for stored, value in (data | places).items()})

    def to_json(self) -> dict[str, Any]:
        return {stored: getattr(self, field) for field, stored in STORED_NAMES.items()}

    def copy(self) -> Self:
        return copy.copy(self)  # Its lists are replaced, never changed.

    def counts(self, position: int) -> bool:
        """Whether the change at that position is in the model, and within the retention."""
        before = bisect.bisect(self.void, [position, math.inf])
        return position > self.trimmed and not (before and position <= self.void[before - 1][1])

    def make_void(self, spans: Iterable[list[int]]) -> None:
        joined: list[list[int]] = []
        for first, last in sorted([*self.void, *spans]):
            if joined and first <= joined[-1][1] + 1:
                joined[-1][1] = max(joined[-1][1], last)
            else:
                joined.append([first, last])
        self.void = joined

    def keep_up(self, snapshot: Place | None, retention: int, now: int) -> None:
        """Take in a new snapshot, and let go of all that an undo within the retention does not need."""
        kept = self.snapshots
        if snapshot and snapshot.position >= self.least_snapshot:
            kept, self.least_snapshot = [*kept, snapshot], snapshot.position + 1
        if n_old := sum(place.time < now - retention for place in kept):
            kept, self.trimmed = kept[n_old - 1 :], kept[n_old - 1].position
            self.void = [span for span in self.void if span[1] > self.trimmed]
        period = max(retention // PERIODS, 1)
        lasts = {place for place, later in itertools.pairwise(kept) if place.time // period < later.time // period}
        self.snapshots = sorted({kept[0], *lasts, *kept[-2:]})

    def has_expired(self, retention: int, now: int) -> bool:
        return any(place.time < now - retention and place.position > self.trimmed for place in self.snapshots)
