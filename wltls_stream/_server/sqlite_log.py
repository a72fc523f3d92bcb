"""The log of one server: a folder beside the model, with a SQLite database and the snapshots."""

import contextlib
import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from .._storage.atomic import flush_folder, replacing
from .log import VERSION, Entry, Head, InDoubt, PendingEntry, Unavailable, check_version, encode_json, local_time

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
    "locking_mode = EXCLUSIVE",  # SQLite then maps no shared memory, which a full disk would turn into a crash.
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
)
ROWS_PER_INSERT = 300  # Old versions of SQLite allow 999 values in a statement, and a row has up to three.


def log_folder(model_path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(model_path) + ".log")


class SqliteLog:
    """The caller must hold the lock on the model's file, so that no other process appends."""

    is_shared = False
    now = staticmethod(local_time)

    def __init__(self, folder: Path) -> None:
        self._folder, self._file, self._lock = folder, str(folder / "log.sqlite"), threading.Lock()
        folder.mkdir(0o700, exist_ok=True)  # Only the owner may read the log, because it holds users' text.
        for draft in folder.glob(".*.draft-*"):
            shutil.rmtree(draft, ignore_errors=True)
        with self._locked():
            self._database = sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)
            for pragma in PRAGMAS:
                self._database.execute(f"PRAGMA {pragma}")
            if (version := self._database.execute("PRAGMA user_version").fetchone()[0]) == 0:
                self._database.executescript(SCHEMA)
                flush_folder(folder.parent)
            self._version = version or VERSION
            check_version(self._version)
            origin, trimmed, trimmed_time = self._database.execute("SELECT * FROM head").fetchone()
            newest = self._database.execute("SELECT last, time FROM entries ORDER BY last DESC LIMIT 1").fetchone()
        end, latest = newest or (trimmed, trimmed_time)
        self._head = Head(origin, end, latest, trimmed)
        (folder / "end").touch()
        self._end_file = (folder / "end").open("r+b", buffering=0)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Give one thread the connection, and translate SQLite's errors to the log's."""
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            may_be_written = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_FSYNC
            raise (InDoubt if may_be_written else Unavailable)(f"the log {self._folder.name} fails: {error}") from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        """Commit changes to the entries. They give an older log the present version."""
        with self._locked():
            with self._database:
                self._database.execute("BEGIN")
                if self._version < VERSION:
                    self._database.execute(f"PRAGMA user_version = {VERSION}")
                yield
            self._version = VERSION

    def head(self) -> Head:
        return self._head

    def begin(self, origin: str, snapshot: Path) -> None:
        for position in self.snapshot_positions():
            self.drop_snapshot(position)
        self.put_snapshot(0, snapshot)
        with self._locked():
            self._database.execute("UPDATE head SET origin = ?", (origin,))
            self._head = self._head._replace(origin=origin)

    def append(self, entries: list[PendingEntry], even_if_full: bool = False) -> list[int]:
        rows, ends, positions = list[tuple](), [], dict[str, int]()
        end, time = self._head.end, max(self.now() - 1, self._head.time)
        for change, _ in entries:
            has_free_ids = positions.keys().isdisjoint(change.ids)  # With one writer, only this batch can move an id.
            if has_free_ids:
                positions.update(zip(change.ids, range(end + 1, end + 1 + len(change.ids)), strict=True))
                end, time = end + len(change.ids), time + 1
                rows.append((end, time, encode_json(change)))
            ends.append(end if has_free_ids else 0)
        if not os.path.exists(self._file):  # SQLite would go on writing to a file that nobody can open.
            raise Unavailable(f"the log {self._folder.name} has been removed; restart the server")
        with self._transaction():
            self._insert("INSERT INTO entries", rows)
            self._insert("REPLACE INTO ids", list(positions.items()))
        self._head = self._head._replace(end=end, time=time)
        self.record_end()
        return ends

    def furthest_end(self) -> int:
        """Return how far the log is known to have got. If that is past its end, it has lost entries."""
        self._end_file.seek(0)
        recorded = self._end_file.read()
        return max([int(recorded) if recorded.isdigit() else 0, *self.snapshot_positions()])

    def record_end(self) -> None:
        """Keep the log's end outside SQLite, which silently drops all that follows a fault in its write-ahead file.

        The record is not flushed, which would halve the rate of commits. After a power cut it can only be too low.
        """
        with contextlib.suppress(OSError):  # The entries are stored, so the append must not be reported as failed.
            self._end_file.seek(0)
            self._end_file.write(b"%020d" % self._head.end)

    def _insert(self, command: str, rows: list[tuple]) -> None:
        """Insert many rows a statement. `executemany` releases the GIL for each row, and waits behind predictions."""
        for start in range(0, len(rows), ROWS_PER_INSERT):
            batch = rows[start : start + ROWS_PER_INSERT]
            placeholders = ",".join([f"({','.join('?' * len(batch[0]))})"] * len(batch))
            self._database.execute(f"{command} VALUES {placeholders}", [value for row in batch for value in row])

    def read(self, start: int, limit: int) -> list[Entry]:
        with self._locked():
            rows = self._database.execute("SELECT * FROM entries WHERE last >= ? ORDER BY last LIMIT ?", (start, limit))
            return list(map(Entry._make, rows))

    def positions_of(self, ids: list[str]) -> list[int]:
        query = "SELECT id, position FROM ids WHERE id IN (SELECT value FROM json_each(?))"
        with self._locked():
            found = dict(self._database.execute(query, (json.dumps(ids),)))
        return [found.get(change_id, 0) for change_id in ids]

    def trim(self, last_position: int, ids: list[str]) -> None:
        with self._locked():
            with self._database:
                self._database.execute("BEGIN")
                update = "UPDATE head SET trimmed = :last, trimmed_time = (SELECT time FROM entries WHERE last = :last)"
                self._database.execute(update, {"last": last_position})
                self._database.execute("DELETE FROM entries WHERE last <= ?", (last_position,))
                delete = "DELETE FROM ids WHERE id IN (SELECT value FROM json_each(?)) AND position <= ?"
                self._database.execute(delete, (json.dumps(ids), last_position))
            self._head = self._head._replace(trimmed=last_position)

    def rewrite(self, entries: list[Entry]) -> None:
        with self._transaction():
            rows = [(entry.text, entry.last_position) for entry in entries]
            self._database.executemany("UPDATE entries SET text = ? WHERE last = ?", rows)

    def purge_deleted(self) -> None:
        """Empty the write-ahead file, which still holds the text of deleted and rewritten entries."""
        with self._locked():
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _snapshot_path(self, position: int) -> Path:
        return self._folder / f"{position:012}.wltls"

    def snapshot_positions(self) -> list[int]:
        return sorted(int(path.stem) for path in self._folder.glob("[0-9]" * 12 + ".wltls"))

    def put_snapshot(self, position: int, file: Path, is_urgent: bool = False) -> bool:
        with replacing(self._snapshot_path(position)) as draft:
            shutil.copyfile(file, draft)
        return True

    def snapshot_file(self, position: int) -> contextlib.AbstractContextManager[Path]:
        return contextlib.nullcontext(self._snapshot_path(position))

    def drop_snapshot(self, position: int) -> None:
        self._snapshot_path(position).unlink(missing_ok=True)

    def close(self) -> None:
        self._end_file.close()
        with self._locked():
            self._database.close()
