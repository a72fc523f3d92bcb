"""A model that follows the log. One thread changes it, and any thread may predict through `adapter`."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from .._storage import files
from .log import MAINTENANCE, Change, Gone, Log, Refused, Unavailable, entries_between, is_in_history
from .log_state import LogPoint, LogState
from .model_adapter import ModelAdapter, PartlyApplied, load_model

CONTROL_KINDS = ("undo", MAINTENANCE)  # These entries are about the log, and are not replayed into a model.
PAST_RETENTION = "that reaches back past the retention, or to before the model's file was replaced"
Notify = Callable[[str], None]  # It shows a message to the operator.


class Applied(NamedTuple):
    time: int
    details: dict[str, Any]  # The fields of an undo's HTTP answer.


class Replica:
    adapter: ModelAdapter
    state: LogState

    def __init__(self, log: Log, notify: Notify) -> None:
        self.log, self.notify = log, notify
        self.is_consistent = False  # Whether the model holds exactly the log up to `state.applied`.

    def catch_up(self, watched: Collection[int] = ()) -> dict[int, Applied | Refused]:
        """Apply all new entries, and return the outcomes of those that end at the watched positions."""
        outcomes: dict[int, Applied | Refused] = {}
        if self.is_consistent:
            try:
                self._apply_new_entries(watched, outcomes)
                return outcomes
            except Gone:  # Another replica has trimmed the entries, so a newer snapshot holds them.
                self.is_consistent = False
        self.adapter, self.state = self.load_newest_snapshot(self.log.snapshot_positions())
        self.is_consistent = True
        self._apply_new_entries(watched, outcomes)
        return outcomes

    def load_newest_snapshot(self, positions: list[int]) -> tuple[ModelAdapter, LogState]:
        """Load the newest of those snapshots that is neither missing nor damaged."""
        current = self.adapter.model if hasattr(self, "adapter") else None
        for position in sorted(positions, reverse=True):
            try:
                with self.log.snapshot_file(position) as path:
                    state = LogState.from_json(files.header_of(path)["log"])
                    if state.applied.position == position:
                        return ModelAdapter(load_model(path, current), state.has_integer_keys), state
            except (Gone, FileNotFoundError):
                continue
            except (ValueError, LookupError, TypeError) as error:
                self.notify(f"Passing over a damaged snapshot: {error}")
        raise Gone("the log has no sound snapshot to start from")

    def _apply_new_entries(self, watched: Collection[int], outcomes: dict[int, Applied | Refused]) -> None:
        head, start = self.log.head(), self.state.applied
        if head.origin != self.state.origin or not is_in_history(self.log, head, start.position, start.time):
            raise Unavailable(
                "the log has lost entries that this server has learned; start a new log from its model's file"
            )
        for positions, time, change in entries_between(self.log, start.position, head.end):
            outcome: Applied | Refused
            try:
                outcome = Applied(time, self._apply(change, positions[-1], time))
            except Refused as refusal:
                outcome = refusal
                self.state.revert([[positions[0], positions[-1]]])
            if self.state.applied.position == 0:
                self.state.first_entry_time = time
            n_changes = self.state.applied.n_changes + (0 if change.kind == MAINTENANCE else len(positions))
            self.state.applied = LogPoint(positions[-1], time, n_changes)
            if positions[-1] in watched:
                outcomes[positions[-1]] = outcome

    def _apply(self, change: Change, position: int, time: int) -> dict[str, Any]:
        item = change.items[0]
        if change.kind == MAINTENANCE:
            self.state.apply_maintenance(item["snapshot"] and LogPoint(*item["snapshot"]), item["retention"], time)
            return {}
        if change.kind == "undo":
            return self._undo(item["spans"], position)
        self.is_consistent = False  # After an error such as MemoryError, the next catch-up must reload a snapshot.
        try:
            self.adapter.apply(change.kind, change.items, change.version)
        except Refused as refusal:
            if isinstance(refusal, PartlyApplied):
                self.adapter = self._rebuild(self.state)[0]
            self.is_consistent = True
            raise
        self.is_consistent = True
        return {}

    def _undo(self, spans: list[list[int]], position: int) -> dict[str, Any]:
        """Replace the model by one that never had the changes in those spans. `position` is the undo's own."""
        state = self.state.copy()
        state.snapshots = [point for point in state.snapshots if point.position < min(spans)[0]]
        if not state.snapshots:
            raise Refused(PAST_RETENTION)
        state.revert(spans)
        adapter, n_undone, invalidated_ids = self._rebuild(state)
        state.min_snapshot_position = position
        self.adapter, self.state = adapter, state
        return {"undone": n_undone, "lapsed": invalidated_ids}

    def _rebuild(self, state: LogState) -> tuple[ModelAdapter, int, list[str]]:
        """Replay the changes that are live in `state` onto its newest snapshot.

        Return the new model, how many of the current model's changes `state` leaves out, and the ids of those that the
        new model refuses, such as the renaming of a class whose only example is undone. These are reverted in `state`.
        """
        invalidated_ids: list[str] = []
        while True:
            adapter, start = self.load_newest_snapshot([point.position for point in state.snapshots])
            n_undone = 0
            for positions, _, change in entries_between(self.log, start.applied.position, state.applied.position):
                if change.kind in CONTROL_KINDS:
                    continue
                live = [index for index, position in enumerate(positions) if state.is_live(position)]
                n_undone += sum(map(self.state.is_live, positions)) - len(live)
                try:
                    if live:
                        adapter.apply(change.kind, [change.items[index] for index in live], change.version)
                except Refused as refusal:
                    state.revert([[positions[0], positions[-1]]])
                    invalidated_ids += [change.ids[index] for index in live]
                    if isinstance(refusal, PartlyApplied):
                        break  # The model holds part of a reverted entry, so the replay starts again.
            else:
                return adapter, n_undone, invalidated_ids
