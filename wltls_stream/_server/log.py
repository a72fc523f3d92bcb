"""The log's interface. Each change has a position, counted from 1, and the changes of one request form an entry."""

import itertools
import json
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .tuning import READ_BATCH_ENTRIES

VERSION = 2
SECOND = 1_000_000  # Times are whole microseconds since 1970, and each entry's is later than the one before.
MAINTENANCE = "upkeep"  # The stored kind of an entry that registers a snapshot and applies the retention.
UNDO = "undo"
CONTROL_KINDS = (UNDO, MAINTENANCE)  # These entries are about the log, and are not replayed into a model.
REVIEW_KINDS = ("question", "file")  # These entries change the review queue, and not the model.
encode_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_PROCESS_ID, _id_counter = secrets.token_hex(5), itertools.count()


class Refused(Exception):
    """The request is invalid, and nothing of it was learned."""


class Conflict(Refused):
    """The request contradicts an earlier one."""


class Unavailable(OSError):
    """The log or the embedder cannot be used now. Nothing was appended."""


class Full(Unavailable):
    """The log takes no more changes, but it can still be trimmed."""


class InDoubt(Unavailable):
    """The log failed during an append, which may or may not have been stored."""

    ids: Sequence[Any] = ()


class Gone(Unavailable):
    """The entries or the snapshot that were asked for have been trimmed, erased or lost."""


class Change(NamedTuple):
    kind: str  # It is learn, reject, calibrate, rename, merge, remove, or one of CONTROL_KINDS and REVIEW_KINDS.
    ids: list[str]
    items: list[Any]  # There is a dict for each id, or None once it has been erased.
    version: int = VERSION  # The version of the log whose rules apply to it.


class PendingEntry(NamedTuple):
    change: Change
    id_positions: list[int]  # Each id's latest position, or 0. The append skips the entry if one has moved since.


class Entry(NamedTuple):
    last_position: int
    time: int
    text: str  # The JSON of its Change.

    def parsed(self) -> tuple[range, Change]:
        """Return the entry's positions and its change."""
        kind, ids, items, *version = json.loads(self.text)
        change = Change(kind, ids, items, version[0] if version else 1)
        check_version(change.version)
        return range(self.last_position - len(ids) + 1, self.last_position + 1), change


class LoggedItem(NamedTuple):
    position: int
    time: int
    kind: str
    id: str
    item: dict[str, Any]


class Head(NamedTuple):
    origin: str  # The checksum of the model that the log began with, or "" before it has begun.
    end: int  # The position of the last change.
    time: int  # The time of the last entry.
    trimmed: int  # The entries up to this position have been deleted.


class Log(Protocol):
    is_shared: bool  # Whether other replicas may append too.

    def head(self) -> Head: ...
    def now(self) -> int: ...
    def begin(self, origin: str, snapshot: Path) -> None:
        """Start the log with that snapshot at position 0, unless another replica has started it meanwhile."""

    def append(self, entries: list[PendingEntry], even_if_full: bool = False) -> list[int]:
        """Store the entries durably, and return each one's last position, or 0 if it was skipped.

        An older log gets the present version, so that older releases refuse it from then on.
        """

    def read(self, start: int, limit: int) -> list[Entry]:
        """Return the first `limit` entries that end at position `start` or later."""

    def positions_of(self, ids: list[str]) -> list[int]:
        """Return each id's latest position, or 0 if the log does not have it."""

    def trim(self, last_position: int, ids: list[str]) -> None:
        """Delete the entries up to that position. `ids` are the ids of their changes."""

    def rewrite(self, entries: list[Entry]) -> None:
        """Replace the texts of these entries, unless they have been trimmed."""

    def purge_deleted(self) -> None: ...
    def snapshot_positions(self) -> list[int]: ...
    def put_snapshot(self, position: int, file: Path, is_urgent: bool = False) -> bool:
        """Store a copy of the file, or return False if another replica is storing a snapshot now.

        An urgent snapshot is stored in that case too, and even if the log is full.
        """

    def snapshot_file(self, position: int) -> AbstractContextManager[Path]: ...
    def drop_snapshot(self, position: int) -> None: ...
    def close(self) -> None: ...


def local_time() -> int:
    return time.time_ns() // 1000


def new_id() -> str:
    """Return a unique id. Ids rise with time, so that those of one commit share a page of SQLite's index."""
    return f"{int(time.time()):08x}-{_PROCESS_ID}-{next(_id_counter):08x}"


def check_version(version: int) -> None:
    if not 1 <= version <= VERSION:
        raise ValueError(f"the log has version {version}, which only a newer wltls_stream can read")


def entries_between(log: Log, after: int, end: int) -> Iterator[tuple[range, int, Change]]:
    """Yield the positions, time and change of each entry past `after`, up to `end`. A gap raises Gone."""
    while after < end:
        entries = log.read(after + 1, min(READ_BATCH_ENTRIES, end - after))
        if not entries:
            raise Gone(f"the log lacks position {after + 1}")
        for entry in entries:
            positions, change = entry.parsed()
            if positions[0] != after + 1:
                raise Gone(f"the log lacks position {after + 1}")
            yield positions, entry.time, change
            if (after := entry.last_position) >= end:
                return


def retained_entries(log: Log, first: int, last: int) -> Iterator[Entry]:
    """Yield the entries that hold any of the positions from `first` to `last`. Trimmed ones are left out."""
    while first <= last and (entries := log.read(first, min(READ_BATCH_ENTRIES, last - first + 1))):
        for entry in entries:
            yield entry
            if (first := entry.last_position + 1) > last:
                return


def _items_of(entry: Entry) -> Iterator[LoggedItem]:
    positions, change = entry.parsed()
    for position, change_id, item in zip(positions, change.ids, change.items, strict=True):
        if item is not None:
            yield LoggedItem(position, entry.time, change.kind, change_id, item)


def items_at(log: Log, positions: Iterable[int]) -> dict[int, LoggedItem]:
    """Return the items at those positions, apart from the trimmed and the erased."""
    wanted, found, read_up_to = set(positions), dict[int, LoggedItem](), 0
    for position in sorted(wanted):
        for entry in log.read(position, 1) if position > read_up_to else ():
            found |= {one.position: one for one in _items_of(entry) if one.position in wanted}
            read_up_to = entry.last_position
    return found


def item_at(log: Log, position: int) -> LoggedItem | None:
    """Return the item at that position, or None if it has been trimmed or erased."""
    return items_at(log, [position]).get(position)


def search(log: Log, after: int, end: int, fragments: Iterable[str]) -> Iterator[LoggedItem]:
    """Yield the items past `after`, up to `end`, of the entries whose JSON has any of the fragments.

    The fragments only save parsing the other entries, so the caller must still check each item.
    """
    has_fragment = re.compile("|".join(map(re.escape, fragments))).search
    for entry in retained_entries(log, after + 1, end):
        if has_fragment(entry.text):
            yield from (one for one in _items_of(entry) if after < one.position <= end)


def kind_fragment(kind: str) -> str:
    return f'["{kind}",'


def field_fragment(name: str, value: str | None = None) -> str:
    return f'"{name}":{"" if value is None else encode_json(value)}'


def is_in_history(log: Log, head: Head, position: int, time: int) -> bool:
    """Whether an entry with that time ends at that position. A trimmed one cannot be checked, and is trusted."""
    if position >= head.end:
        return (position, time) == (head.end, head.time)
    if position <= head.trimmed:
        return True
    found = [(entry.last_position, entry.time) for entry in log.read(position, 1)]
    return found == [(position, time)] or position <= log.head().trimmed
