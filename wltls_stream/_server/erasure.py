"""Erase the items of reverted changes from the log. Their ids and positions stay, so that the entries still line up."""

import itertools
from collections.abc import Iterable, Iterator

from .log import CONTROL_KINDS, Entry, Log, encode_json, retained_entries
from .log_state import LogState, is_in_spans
from .tuning import READ_BATCH_ENTRIES


class Eraser:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._erased: set[tuple[int, int]] = set()  # These spans need not be read again.

    def erase(self, state: LogState, out_of_reach: Iterable[int]) -> None:
        """Erase what has been reverted since the oldest snapshot, and the given positions from before it.

        Other reverted changes from before it were not undone, but set aside when the model's file was replaced.
        """
        oldest = state.snapshots[0].position
        reverted = {(max(first, oldest + 1), last) for first, last in state.reverted if last > oldest}
        spans = sorted(map(list, (reverted - self._erased) | {(position, position) for position in out_of_reach}))
        if not spans:
            return
        entries = self._erased_entries(spans)
        while batch := list(itertools.islice(entries, READ_BATCH_ENTRIES)):
            self._log.rewrite(batch)
        self._log.purge_deleted()
        self._erased = reverted

    def _erased_entries(self, spans: list[list[int]]) -> Iterator[Entry]:
        read_up_to = 0
        for first, last in spans:
            for entry in retained_entries(self._log, max(first, read_up_to + 1), last):
                (positions, change), read_up_to = entry.parsed(), entry.last_position
                pairs = zip(positions, change.items, strict=True)
                items = [None if is_in_spans(spans, position) else item for position, item in pairs]
                if change.kind not in CONTROL_KINDS and items != change.items:
                    yield entry._replace(text=encode_json(change._replace(items=items)))
