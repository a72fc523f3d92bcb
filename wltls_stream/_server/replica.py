"""A model that follows the log. One thread changes it, and any may ask `served`."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from .._storage import files
from .ledger import Ledger, Place
from .log import Change, Entry, Gone, Log, Refused, Unavailable, entries_between, is_in_history
from .served import HalfApplied, Served, load_model

OWN_KINDS = ("undo", "upkeep")  # These are about the log, and are not replayed into a model.
PAST_RETENTION = "that reaches back past the retention, or to before the model's file was replaced"


class Outcome(NamedTuple):
    time: int
    details: dict[str, Any]


class Replica:
    served: Served
    ledger: Ledger

    def __init__(self, log: Log, tell: Callable[[str], None]) -> None:
        self.log, self._tell = log, tell
        self.is_sound = False  # Whether the model is the one of the ledger's place.

    def catch_up(self, wanted: Collection[int] = ()) -> dict[int, Outcome | Refused]:
        """Apply all that is new, and return what became of the entries that end at the wanted positions."""
        outcomes: dict[int, Outcome | Refused] = {}
        if self.is_sound:
            try:
                self._follow(wanted, outcomes)
                return outcomes
            except Gone:  # The others have moved on, and left a snapshot.
                self.is_sound = False
        self.served, self.ledger = self._newest(self.log.snapshots())
        self.is_sound = True
        self._follow(wanted, outcomes)
        return outcomes

    def _newest(self, positions: Iterable[int]) -> tuple[Served, Ledger]:
        for position in sorted(positions, reverse=True):
            try:
                with self.log.snapshot_file(position) as path:
                    ledger = Ledger.from_json(files.header_of(path)["log"])
                    if ledger.place.position == position:
                        return Served(load_model(path), ledger.integer_keys), ledger
            except (Gone, FileNotFoundError):
                continue
            except (ValueError, LookupError, TypeError) as error:
                self._tell(f"Passing over a damaged snapshot: {error}")
        raise Gone("the log has no sound snapshot to start from")

    def _follow(self, wanted: Collection[int], outcomes: dict[int, Outcome | Refused]) -> None:
        head, (position, time, _) = self.log.head(), self.ledger.place
        if head.origin != self.ledger.origin or not is_in_history(self.log, head, position, time):
            raise Unavailable(
                "the log has lost entries that this server has learned; start a new log from its model's file"
            )
        for entry, change in entries_between(self.log, position, head.end):
            outcome: Outcome | Refused
            changes = self.ledger.place.changes + len(change.ids) * (change.kind != "upkeep")
            try:
                outcome = Outcome(entry.time, self._apply(entry, change))
            except Refused as refusal:
                outcome = refusal
                self.ledger.make_void([[entry.last - len(change.ids) + 1, entry.last]])
            if self.ledger.place.position == 0:
                self.ledger.first_time = entry.time
            self.ledger.place = Place(entry.last, entry.time, changes)
            if entry.last in wanted:
                outcomes[entry.last] = outcome

    def _apply(self, entry: Entry, change: Change) -> dict[str, Any]:
        item = change.items[0]
        if change.kind == "upkeep":
            self.ledger.keep_up(item["snapshot"] and Place(*item["snapshot"]), item["retention"], entry.time)
            return {}
        if change.kind == "undo":
            return self._undo(item["spans"], entry.last)
        self.is_sound = False  # For good, if memory runs out or a list is half learned.
        try:
            self.served.apply(change.kind, change.items)
        except HalfApplied:
            self.served = self._replayed(self.ledger.snapshots, self.ledger)[0]
            self.is_sound = True
            raise
        except Refused:
            self.is_sound = True
            raise
        self.is_sound = True
        return {"examples": self.served.model.stats()["examples"]}

    def check_reach(self, position: int) -> None:
        """An undo that is in the log must be carried out, so make sure beforehand that it can be."""
        starts = [place.position for place in self.ledger.snapshots if place.position < position]
        try:
            self._newest(starts)
        except Gone:
            raise Refused("every snapshot from before that is damaged" if starts else PAST_RETENTION) from None

    def _undo(self, spans: list[list[int]], position: int) -> dict[str, Any]:
        ledger = self.ledger.copy()
        ledger.snapshots = [place for place in ledger.snapshots if place.position < min(spans)[0]]
        if not ledger.snapshots:
            raise Refused(PAST_RETENTION)
        ledger.make_void(spans)
        served, n_undone, lapsed = self._replayed(ledger.snapshots, ledger)
        ledger.least_snapshot = position
        self.served, self.ledger = served, ledger
        return {"undone": n_undone, "lapsed": lapsed}

    def _replayed(self, starts: list[Place], ledger: Ledger) -> tuple[Served, int, list[str]]:
        """The model of the changes that count in that ledger, how many no longer do, and those it now refuses."""
        lapsed: list[str] = []
        while True:
            served, start = self._newest(place.position for place in starts)
            n_undone = 0
            for entry, change in entries_between(self.log, start.place.position, ledger.place.position):
                if change.kind in OWN_KINDS:
                    continue
                first = entry.last - len(change.ids) + 1
                kept = [n for n in range(len(change.ids)) if ledger.counts(first + n)]
                n_undone += sum(map(self.ledger.counts, range(first, entry.last + 1))) - len(kept)
                try:
                    if kept:
                        served.apply(change.kind, [change.items[n] for n in kept])
                except Refused as refusal:  # Such as the renaming of a class whose only example is undone.
                    ledger.make_void([[first, entry.last]])
                    lapsed += [change.ids[n] for n in kept]
                    if isinstance(refusal, HalfApplied):
                        break
            else:
                return served, n_undone, lapsed
