"""A model that follows the log. One thread changes it, and any thread may predict through `adapter`."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from .._storage import files
from .log import (
    CONTROL_KINDS,
    MAINTENANCE,
    REVIEW_KINDS,
    UNDO,
    Change,
    Conflict,
    Gone,
    Log,
    Refused,
    Unavailable,
    entries_between,
    is_in_history,
)
from .log_state import LogPoint, LogState, is_in_spans
from .model_adapter import ModelAdapter, PartlyApplied, load_model

PAST_RETENTION = "that reaches back past the retention, or to before the model's file was replaced"
Notify = Callable[[str], None]  # It shows a message to the operator.


class Applied(NamedTuple):
    time: int
    details: list[dict[str, Any]]  # For each item, the fields that its HTTP answer gains.


class Rebuilt(NamedTuple):
    adapter: ModelAdapter
    undone: list[int]  # The positions of the changes that the current model has and the new one lacks.
    lapsed: list[str]  # The ids of the changes that the new model refuses, such as the renaming of an undone class.


def _subset(change: Change, positions: Sequence[int], indices: list[int]) -> tuple[Change, list[int]]:
    ids, items = [change.ids[i] for i in indices], [change.items[i] for i in indices]
    return change._replace(ids=ids, items=items), [positions[i] for i in indices]


def _apply_change(adapter: ModelAdapter, state: LogState, change: Change, positions: Sequence[int]) -> list[dict]:
    """Apply a change to a model and to the review queue, and return the details of each item."""
    if change.kind in REVIEW_KINDS:
        details: list[dict] = [{} for _ in positions]
    else:
        details = adapter.apply(change.kind, change.items, change.version)
    if change.kind in REVIEW_KINDS or state.review.waiting:
        for position, change_id, item in zip(positions, change.ids, change.items, strict=True):
            state.review.apply(change.kind, position, change_id, item)
    return details


def _replay(adapter: ModelAdapter, state: LogState, change: Change, positions: list[int], lapsed: list[str]) -> bool:
    """Apply a change again, or revert it and add it to `lapsed`. Return False if the model holds only a part of it."""
    try:
        _apply_change(adapter, state, change, positions)
    except Refused as refusal:
        state.revert([[positions[0], positions[-1]]])
        lapsed += change.ids
        return not isinstance(refusal, PartlyApplied)
    return True


def _drop_out_of_reach(state: LogState, undo: Change) -> None:
    """No replay can leave out a question from before the oldest snapshot, so an undo takes it off the queue."""
    if dropped := {position for item in undo.items for position in item.get("out_of_reach", ())}:
        state.review.keep(lambda position: position not in dropped)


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
                self._apply_new_entries(watched, outcomes, skips_erased=False)
                return outcomes
            except Gone:  # Another replica has trimmed or erased entries, so a newer snapshot is past them.
                self.is_consistent = False
        self.adapter, self.state = self.load_newest_snapshot(self.log.snapshot_positions())
        self.is_consistent = True
        self._apply_new_entries(watched, outcomes, skips_erased=True)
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

    def _apply_new_entries(
        self, watched: Collection[int], outcomes: dict[int, Applied | Refused], skips_erased: bool
    ) -> None:
        head, start = self.log.head(), self.state.applied
        if head.origin != self.state.origin or not is_in_history(self.log, head, start.position, start.time):
            raise Unavailable(
                "the log has lost entries that this server has learned; start a new log from its model's file"
            )
        for positions, time, change in entries_between(self.log, start.position, head.end):
            if None in change.items and not skips_erased:
                raise Gone("an entry has been erased")
            outcome: Applied | Refused
            try:
                outcome = Applied(time, self._apply(change, positions, time))
            except Refused as refusal:
                outcome = refusal
                self.state.revert([[positions[0], positions[-1]]])
            if self.state.applied.position == 0:
                self.state.first_entry_time = time
            n_changes = self.state.applied.n_changes + (0 if change.kind == MAINTENANCE else len(positions))
            self.state.applied = LogPoint(positions[-1], time, n_changes)
            if positions[-1] in watched:
                outcomes[positions[-1]] = outcome

    def _apply(self, change: Change, positions: Sequence[int], time: int) -> list[dict[str, Any]]:
        if change.kind == MAINTENANCE:
            snapshot, retention = change.items[0]["snapshot"], change.items[0]["retention"]
            self.state.apply_maintenance(snapshot and LogPoint(*snapshot), retention or math.inf, time)
            return [{}]
        if change.kind == UNDO:
            return self._undo(change, positions[-1])
        end = positions[-1]
        if None in change.items:
            self.state.revert([one, one] for one, item in zip(positions, change.items, strict=True) if item is None)
            change, positions = _subset(change, positions, [i for i, item in enumerate(change.items) if item])
            if not positions:
                return []
        if any("replaces" in item for item in change.items):
            return self._replace(change, positions, end)
        self.is_consistent = False  # After an error such as MemoryError, the next catch-up must reload a snapshot.
        try:
            details = _apply_change(self.adapter, self.state, change, positions)
        except Refused as refusal:
            if isinstance(refusal, PartlyApplied):
                self.adapter = self._rebuild(self.state.copy()).adapter
            self.is_consistent = True
            raise
        self.is_consistent = True
        return details

    def _replace(self, change: Change, positions: Sequence[int], end: int) -> list[dict[str, Any]]:
        """Undo the examples that the items replace, and learn the items. If either is refused, neither happens."""
        pairs = [
            [one, item["replaces"]] for one, item in zip(positions, change.items, strict=True) if "replaces" in item
        ]
        try:
            rebuilt, state = self._without([[old, old] for _, old in pairs], end)
            if rebuilt.lapsed:
                cause = f"later changes depend on the earlier example, such as the one with the id {rebuilt.lapsed[0]}"
                raise Conflict(f"{cause}; to give those up, undo the example and then send the new one")
            details = _apply_change(rebuilt.adapter, state, change, positions)
        except Refused:
            self.state.unreplaced = [*self.state.unreplaced, *pairs]
            self.state.last_undo = end  # A snapshot must record the pairs before the refused items are erased.
            raise
        self.adapter, self.state = rebuilt.adapter, state
        return details

    def _undo(self, undo: Change, position: int) -> list[dict[str, Any]]:
        """Carry out all the undos of an entry with one replay."""
        rebuilt, state = self._without([span for item in undo.items for span in item["spans"]], position)
        _drop_out_of_reach(state, undo)
        self.adapter, self.state = rebuilt.adapter, state
        left, details = rebuilt.undone, []
        for item in undo.items:  # A change that several of them name counts for the first.
            others = [one for one in left if not is_in_spans(item["spans"], one)]
            details.append({"undone": len(left) - len(others), "lapsed": rebuilt.lapsed})
            left = others
        return details

    def _without(self, spans: list[list[int]], position: int) -> tuple[Rebuilt, LogState]:
        """Return a model and a state that never had the changes in those spans. `position` is the undo's own."""
        state = self.state.copy()
        state.min_snapshot_position = state.last_undo = position
        if not spans:
            return Rebuilt(self.adapter, [], []), state
        first = min(spans)[0]
        state.snapshots = [point for point in state.snapshots if point.position < first]
        if not state.snapshots:
            raise Refused(PAST_RETENTION)
        state.revert(spans)
        return self._rebuild(state), state

    def _rebuild(self, state: LogState) -> Rebuilt:
        """Replay the changes that are live in `state` onto its newest snapshot.

        `state` gets the review queue that goes with the new model, and the changes that lapse are reverted in it.
        """
        lapsed: list[str] = []
        while True:
            adapter, start = self.load_newest_snapshot([point.position for point in state.snapshots])
            state.review, undone = start.review, list[int]()
            for positions, _, change in entries_between(self.log, start.applied.position, state.applied.position):
                if change.kind == UNDO:
                    _drop_out_of_reach(state, change)
                if change.kind in CONTROL_KINDS:
                    continue
                if change.kind not in REVIEW_KINDS:
                    undone += [one for one in positions if not state.is_live(one) and self.state.is_live(one)]
                live = [index for index, position in enumerate(positions) if state.is_live(position)]
                if any(change.items[index] is None for index in live):
                    raise Gone("an entry has been erased")
                # An item that can no longer be applied is dropped alone. In a log of version 1, the other items of
                # its request were dropped with it, and a replay must give the same model as it did then.
                groups = [live] if change.version == 1 and live else [[index] for index in live]
                if not all(_replay(adapter, state, *_subset(change, positions, group), lapsed) for group in groups):
                    break  # The model holds part of a reverted list, so the replay starts again.
            else:
                state.review.keep(lambda position: position > state.trimmed)
                return Rebuilt(adapter, undone, lapsed)
