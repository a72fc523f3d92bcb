"""Resolve an undo request to the positions that it reverts."""

import bisect
import functools
from typing import Any

from .log import CONTROL_KINDS, REVIEW_KINDS, Gone, Refused, entries_between, field_fragment, items_at, search
from .replica import PAST_RETENTION, Replica


class UndoResolver:
    """Turn requests to undo into items for the log.

    Make a new resolver for each commit, because it caches whether snapshots can be loaded.
    """

    def __init__(self, replica: Replica, retention: float) -> None:
        self._replica, self._log, self._retention = replica, replica.log, retention
        self._can_load = functools.cache(self._can_load_any)

    def resolve(self, request: dict[str, Any]) -> tuple[dict[str, Any], int]:
        """Return the log's item for the request's `ids`, `positions`, `subject`, or `since` and `until`.

        The item has the `spans` to revert, and the positions `out_of_reach`, which can only be erased. The second
        result is how many of the latter the model may hold.
        """
        if "since" in request:
            spans = self._spans_between(request["since"], request["until"])
            self._check_retention([first for first, _ in spans])
            self.check_reach([first for first, _ in spans])
            return {"spans": spans}, 0
        if "subject" in request:
            positions = self._positions_of_subject(request["subject"])
        else:
            positions = self._positions_of_ids(request["ids"]) if "ids" in request else request["positions"]
        state, named = self._replica.state, items_at(self._log, positions)
        learned = [
            one.position for one in named.values() if one.kind not in REVIEW_KINDS and state.is_live(one.position)
        ]
        # Erasing a subject goes ahead even if some changes can no longer be reverted. Any other undo is then refused.
        if "subject" not in request:
            self._check_retention(learned)
            self.check_reach(learned)
        reverted = sorted(one for one in named if state.is_live(one) and state.is_in_reach(one))
        self.check_reach(reverted)
        item: dict[str, Any] = {"spans": [[position, position] for position in reverted]}
        if out_of_reach := sorted(one for one in named if not state.is_in_reach(one)):
            item["out_of_reach"] = out_of_reach
        return item, sum(named[position].kind not in REVIEW_KINDS for position in out_of_reach)

    def check_reach(self, positions: list[int]) -> None:
        """Every replica must carry out an undo that is in the log, so check first that an earlier snapshot loads."""
        if not positions:
            return
        first = min(positions)
        if not self._replica.state.is_in_reach(first):
            raise Refused(PAST_RETENTION)
        if not self._can_load(*(point.position for point in self._replica.state.snapshots if point.position < first)):
            raise Refused("every snapshot from before that is damaged")

    def _can_load_any(self, *snapshots: int) -> bool:
        try:
            self._replica.load_newest_snapshot(list(snapshots))
        except Gone:
            return False
        return True

    def _check_retention(self, positions: list[int]) -> None:
        if positions and self._time_at(min(positions)) < self._log.now() - self._retention:
            raise Refused(PAST_RETENTION)

    def _time_at(self, position: int) -> int:
        return self._log.read(position, 1)[0].time

    def _positions_of_ids(self, ids: list[str]) -> list[int]:
        """Return the position of each id's change, and that of its question, which holds the same text."""
        positions = self._log.positions_of(ids)
        self._replica.catch_up()
        positions = list(map(self._replica.state.position_of_change, positions))
        for index, position in enumerate(positions):
            if position <= self._replica.state.trimmed:
                raise Refused(f"ids[{index}] is not in the log: it was never learned, or is past the retention")
        waiting = self._replica.state.review.waiting
        decided = [one.item["question"] for one in items_at(self._log, positions).values() if "question" in one.item]
        files = [field_fragment("file", one) for one in ids if one in self._replica.state.review.files]
        if files:  # A file goes with its rows. Those that have been learned stay, under their own ids.
            found = search(self._log, min(positions), self._replica.state.applied.position, files)
            positions += [one.position for one in found if one.kind == "question" and one.item.get("file") in ids]
        return [*positions, *decided, *(waiting[one].position for one in ids if one in waiting)]

    def _positions_of_subject(self, subject: str) -> list[int]:
        """Return the positions of the subject's changes. A calibration is one of them if any of its examples is."""
        found = search(self._log, 0, self._replica.state.applied.position, [field_fragment("subject", subject)])
        own = [one for one in found if any(x.get("subject") == subject for x in one.item.get("examples", [one.item]))]
        # A question and its decision hold the same text, and either may be the one that has the subject.
        asked = {one.position: one.id for one in own if one.kind == "question"}
        latest = items_at(self._log, self._log.positions_of(list(asked.values()))) if asked else {}
        own += [one for one in latest.values() if one.item.get("question") in asked]
        return [one.position for one in own] + [one.item["question"] for one in own if "question" in one.item]

    def _spans_between(self, since: int, until: int) -> list[list[int]]:
        """Return one span, from the first live change at or after `since` to the last entry at or before `until`."""
        state, oldest = self._replica.state, self._replica.state.snapshots[0]
        if oldest.position and since <= oldest.time:
            raise Refused(PAST_RETENTION)
        reachable = range(oldest.position + 1, state.applied.position + 1)
        start = bisect.bisect_left(reachable, since, key=self._time_at)
        found = reachable[start : bisect.bisect(reachable, until, key=self._time_at)]
        try:
            for positions, _, change in entries_between(self._log, found.start - 1, found.stop - 1):
                if change.kind not in CONTROL_KINDS and (first := next(filter(state.is_live, positions), None)):
                    return [[first, found[-1]]]
        except Gone:
            raise Refused(PAST_RETENTION) from None
        return []
