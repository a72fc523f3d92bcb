"""From what someone wants undone to spans of positions."""

import bisect
from typing import Any

from .log import Gone, Refused, entries_between
from .replica import OWN_KINDS, PAST_RETENTION, Replica


def spans_of(replica: Replica, wish: dict[str, Any], retention: int) -> list[list[int]]:
    """`wish` has `ids`, or the times `since` and `until`. What is undone already is left out."""
    spans = _of_ids(replica, wish["ids"]) if "ids" in wish else _of_times(replica, wish["since"], wish["until"])
    if spans:
        first = min(spans)[0]
        if replica.log.read(first, 1)[0].time < replica.log.now() - retention:
            raise Refused(PAST_RETENTION)
        replica.check_reach(first)
    return spans


def _of_ids(replica: Replica, ids: list[str]) -> list[list[int]]:
    positions = replica.log.find(ids)
    replica.catch_up()
    for number, position in enumerate(positions):
        if position <= replica.ledger.trimmed:
            raise Refused(f"ids[{number}] is not in the log: it was never learned, or is past the retention")
    return [[position, position] for position in sorted(set(filter(replica.ledger.counts, positions)))]


def _of_times(replica: Replica, since: int, until: int) -> list[list[int]]:
    log, ledger = replica.log, replica.ledger
    base = ledger.snapshots[0]
    if base.position and since <= base.time:
        raise Refused(PAST_RETENTION)

    def time_at(position: int) -> int:
        return log.read(position, 1)[0].time

    positions = range(base.position + 1, ledger.place.position + 1)
    found = positions[bisect.bisect_left(positions, since, key=time_at) : bisect.bisect(positions, until, key=time_at)]
    try:
        for entry, change in entries_between(log, found.start - 1, found.stop - 1):
            counting = filter(ledger.counts, range(entry.last - len(change.ids) + 1, entry.last + 1))
            if change.kind not in OWN_KINDS and (first := next(counting, None)):
                return [[first, found[-1]]]
    except Gone:
        raise Refused(PAST_RETENTION) from None
    return []
