"""Resolve an undo request to the spans of positions that it reverts."""

import bisect
from typing import Any

from .log import Gone, Refused, entries_between
from .replica import CONTROL_KINDS, PAST_RETENTION, Replica


def resolve_undo(replica: Replica, request: dict[str, Any], retention: int) -> list[list[int]]:
    """Return the spans for the request's `ids`, or its `since` and `until`. There are none if all is undone already."""
    if "ids" in request:
        spans = _spans_of_ids(replica, request["ids"])
    else:
        spans = _spans_between(replica, request["since"], request["until"])
    if not spans:
        return []
    first = min(spans)[0]
    earlier_snapshots = [point.position for point in replica.state.snapshots if point.position < first]
    if replica.log.read(first, 1)[0].time < replica.log.now() - retention or not earlier_snapshots:
        raise Refused(PAST_RETENTION)
    try:  # Every replica must carry out an undo that is in the log, so check first that a snapshot loads.
        replica.load_newest_snapshot(earlier_snapshots)
    except Gone:
        raise Refused("every snapshot from before that is damaged") from None
    return spans


def _spans_of_ids(replica: Replica, ids: list[str]) -> list[list[int]]:
    positions = replica.log.positions_of(ids)
    replica.catch_up()
    for index, position in enumerate(positions):
        if position <= replica.state.trimmed:
            raise Refused(f"ids[{index}] is not in the log: it was never learned, or is past the retention")
    return [[position, position] for position in sorted(set(filter(replica.state.is_live, positions)))]


def _spans_between(replica: Replica, since: int, until: int) -> list[list[int]]:
    """Return one span, from the first live change at or after `since` to the last entry at or before `until`."""
    log, state, oldest = replica.log, replica.state, replica.state.snapshots[0]
    if oldest.position and since <= oldest.time:
        raise Refused(PAST_RETENTION)

    def time_at(position: int) -> int:
        return log.read(position, 1)[0].time

    reachable = range(oldest.position + 1, state.applied.position + 1)
    found = reachable[bisect.bisect_left(reachable, since, key=time_at) : bisect.bisect(reachable, until, key=time_at)]
    try:
        for positions, _, change in entries_between(log, found.start - 1, found.stop - 1):
            if change.kind not in CONTROL_KINDS and (first := next(filter(state.is_live, positions), None)):
                return [[first, found[-1]]]
    except Gone:
        raise Refused(PAST_RETENTION) from None
    return []
