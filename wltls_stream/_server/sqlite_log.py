"""The log of one server: a folder beside the model, with a SQLite database and the snapshots."""

import contextlib
import json
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from .._storage.atomic import flush_to_disk, replacing
from .log import VERSION, Draft, Entry, Head, InDoubt, Unavailable, check_version

SCHEMA = f"""
BEGIN;
CREATE TABLE head (origin TEXT, trimmed INTEGER, trimmed_time INTEGER);
CREATE TABLE entries (last INTEGER PRIMARY KEY, time INTEGER, text TEXT);
CREATE TABLE ids (id TEXT PRIMARY KEY, position INTEGER) WITHOUT ROWID;
INSERT INTO head VALUES ('', 0, 0);
PRAGMA user_version = {VERSION};
COMMIT;
"""
PRAGMAS = (
    "locking_mode = EXCLUSIVE",  # Then it maps no shared memory, which a full disk would turn into a crash.
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
)
ROWS_AT_ONCE = 300  # In one statement, within the 999 values that old SQLite allows.


def folder_of(model_path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(model_path) + ".log")


class SqliteLog:
    """The caller must have claimed the model's file, so nobody else appends."""

    is_shared = False

    def __init__(self, folder: Path) -> None:
        self._folder, self._file, self._lock = folder, str(folder / "log.sqlite"), threading.Lock()
        folder.mkdir(0o700, exist_ok=True)  # It holds users' text.
        for draft in folder.glob(".*.draft-*"):
            shutil.rmtree(draft, ignore_errors=True)
        with self._turn():
            self._database = sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)
            for pragma in PRAGMAS:
                self._database.execute(f"PRAGMA {pragma}")
            if (version := self._database.execute("PRAGMA user_version").fetchone()[0]) == 0:
                self._database.executescript(SCHEMA)
                flush_to_disk(folder.parent)
            check_version(version or VERSION)
            origin, trimmed, trimmed_time = self._database.execute("SELECT * FROM head").fetchone()
            newest = self._database.execute("SELECT last, time FROM entries ORDER BY last DESC LIMIT 1").fetchone()
        end, latest = newest or (trimmed, trimmed_time)
        self._head = Head(origin, end, latest, trimmed)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            is_written = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_FSYNC
            raise (InDoubt if is_written else Unavailable)(f"the log {self._folder.name} fails: {error}") from None

    def head(self) -> Head:
        return self._head

    def now(self) -> int:
        return time.time_ns() // 1000

    def begin(self, origin: str, snapshot: Path) -> None:
        for position in self.snapshots():
            self.drop_snapshot(position)
        self.put_snapshot(0, snapshot)
        with self._turn():
            self._database.execute("UPDATE head SET origin = ?", (origin,))
            self._head = self._head._replace(origin=origin)

    def append(self, drafts: list[Draft]) -> list[int]:
        entries, ends, positions = list[tuple](), [], dict[str, int]()
        end, moment = self._head.end, max(self.now() - 1, self._head.time)
        for draft in drafts:
            is_first = positions.keys().isdisjoint(draft.ids)  # Only this batch can have moved an id.
            if is_first:
                positions.update(zip(draft.ids, range(end + 1, end + 1 + len(draft.ids)), strict=True))
                end, moment = end + len(draft.ids), moment + 1
                entries.append((end, moment, draft.text))
            ends.append(end if is_first else 0)
        if not os.path.exists(self._file):  # SQLite would go on writing to a file that nobody can open.
            raise Unavailable(f"the log {self._folder.name} has been removed; restart the server")
        with self._turn():
            with self._database:
                self._database.execute("BEGIN")
                self._insert("INSERT INTO entries", entries)
                self._insert("REPLACE INTO ids", list(positions.items()))
            self._head = self._head._replace(end=end, time=moment)
        return ends

    def _insert(self, command: str, rows: list[tuple]) -> None:
        """Not `executemany`, which gives up the GIL for each row and then waits behind the predictions."""
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = rows[start : start + ROWS_AT_ONCE]
            marks = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
            self._database.execute(f"{command} VALUES {marks}", [value for row in part for value in row])

    def read(self, start: int, limit: int) -> list[Entry]:
        with self._turn():
            rows = self._database.execute("SELECT * FROM entries WHERE last >= ? ORDER BY last LIMIT ?", (start, limit))
            return list(map(Entry._make, rows))

    def find(self, ids: list[str]) -> list[int]:
        query = "SELECT id, position FROM ids WHERE id IN (SELECT value FROM json_each(?))"
        with self._turn():
            found = dict(self._database.execute(query, (json.dumps(ids),)))
        return [found.get(one, 0) for one in ids]

    def forget(self, last: int, ids: list[str]) -> None:
        with self._turn():
            with self._database:
                self._database.execute("BEGIN")
                moment = "(SELECT time FROM entries WHERE last = :last)"
                self._database.execute(f"UPDATE head SET trimmed = :last, trimmed_time = {moment}", {"last": last})
                self._database.execute("DELETE FROM entries WHERE last <= ?", (last,))
                among = "id IN (SELECT value FROM json_each(?))"
                self._database.execute(f"DELETE FROM ids WHERE {among} AND position <= ?", (json.dumps(ids), last))
            self._head = self._head._replace(trimmed=last)

    def scrub(self) -> None:
        with self._turn():
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _path(self, position: int) -> Path:
        return self._folder / f"{position:012}.wltls"

    def snapshots(self) -> list[int]:
        return sorted(int(path.stem) for path in self._folder.glob("[0-9]" * 12 + ".wltls"))

    def put_snapshot(self, position: int, file: Path) -> bool:
        with replacing(self._path(position)) as draft:
            shutil.copyfile(file, draft)
        return True

    def snapshot_file(self, position: int) -> contextlib.AbstractContextManager[Path]:
        return contextlib.nullcontext(self._path(position))

    def drop_snapshot(self, position: int) -> None:
        self._path(position).unlink(missing_ok=True)

    def close(self) -> None:
        with self._turn():
            self._database.close()
