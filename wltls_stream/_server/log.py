"""What a log is. Each change has a position, counted from 1, and the changes of one request form an entry."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

VERSION = 1
ENTRIES_AT_ONCE = 128
SECOND = 1_000_000  # Times are whole microseconds since 1970, and each entry's is later than the one before.
as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode  # ASCII, so safe in a terminal too.


class Refused(Exception):
    """The change is wrong, and nothing of it was learned."""


class Unavailable(OSError):
    """The log cannot be used now. Nothing was appended."""


class InDoubt(Unavailable):
    """It may have been appended all the same."""


class Gone(Unavailable):
    """That part of the log has been trimmed, or that snapshot cannot be had."""


class Change(NamedTuple):
    kind: str
    ids: list[str]
    items: list[dict[str, Any]]  # One for each id.

    def as_text(self) -> str:
        return as_json(self)


class Draft(NamedTuple):
    text: str
    ids: list[str]
    expected: list[int]  # Each id's present position, or 0. If one has another by then, the draft is left out.


class Entry(NamedTuple):
    last: int  # The position of its last change.
    time: int
    text: str | bytes

    def change(self) -> Change:
        return Change(*json.loads(self.text))


class Head(NamedTuple):
    origin: str  # The checksum of the model that the log began with, or "" before it has begun.
    end: int
    time: int  # Of the last entry.
    trimmed: int  # The entries up to this position are gone.


class Log(Protocol):
    is_shared: bool

    def head(self) -> Head: ...
    def now(self) -> int: ...
    def begin(self, origin: str, snapshot: Path) -> None:
        """Start the log with that snapshot at position 0, unless someone has started it meanwhile."""

    def append(self, drafts: list[Draft]) -> list[int]:
        """Return, once they are on the disk, each draft's last position, or 0 if it was left out."""

    def read(self, start: int, limit: int) -> list[Entry]:
        """The first entries that end at `start` or later."""

    def find(self, ids: list[str]) -> list[int]:
        """Each id's latest position, or 0."""

    def forget(self, last: int, ids: list[str]) -> None:
        """Delete the entries up to `last`, which have these ids."""

    def scrub(self) -> None:
        """Take what has been deleted off the disk."""

    def snapshots(self) -> list[int]: ...
    def put_snapshot(self, position: int, file: Path) -> bool:
        """Keep a copy of the file, or return False if another replica is doing so now."""

    def snapshot_file(self, position: int) -> AbstractContextManager[Path]: ...
    def drop_snapshot(self, position: int) -> None: ...
    def close(self) -> None: ...


def check_version(version: int) -> None:
    if version != VERSION:
        raise ValueError(f"the log has version {version}, which only a newer wltls_stream can read")


def entries_between(log: Log, after: int, end: int) -> Iterator[tuple[Entry, Change]]:
    while after < end:
        entries = log.read(after + 1, min(ENTRIES_AT_ONCE, end - after))
        if not entries:
            raise Gone(f"the log lacks position {after + 1}")
        for entry in entries:
            change = entry.change()
            if entry.last - len(change.ids) != after:
                raise Gone(f"the log lacks position {after + 1}")
            yield entry, change
            after = entry.last
            if after >= end:
                return


def is_in_history(log: Log, head: Head, position: int, time: int) -> bool:
    """Whether a model at that place is one that the log leads to. It is not if the log has lost entries."""
    if position >= head.end:
        return (position, time) == (head.end, head.time)
    if position <= head.trimmed:
        return True
    found = log.read(position, 1)
    return [(entry.last, entry.time) for entry in found] == [(position, time)] or position <= log.head().trimmed
