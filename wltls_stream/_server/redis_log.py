"""The log that replicas share: a sorted set in Redis, with the snapshots beside it."""

import contextlib
import re
import secrets
import tempfile
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from . import redis_scripts as scripts
from .log import (
    SECOND,
    VERSION,
    Entry,
    Full,
    Gone,
    Head,
    InDoubt,
    PendingEntry,
    Unavailable,
    check_version,
    encode_json,
)
from .tuning import REDIS_TIMEOUT, SNAPSHOT_LEASE

CHUNK_BYTES = 1 << 20  # A snapshot is stored as a list of chunks, so that no single command blocks Redis for long.


def _split_url(url: str) -> tuple[str, str]:
    """Return the address of Redis and the name of the log."""
    address, _, name = url.partition("#")
    parts = urllib.parse.urlsplit(address)
    if parts.scheme != "unix" and not re.fullmatch(r"/?[0-9]*/?", parts.path):  # The client would ignore such a path.
        raise ValueError("--log: the path must be a database's number; a log's name follows a #, as in /0#products")
    return address, name or "default"


class RedisLog:
    is_shared = True

    def __init__(self, url: str) -> None:
        address, name = _split_url(url)
        timeouts = {"socket_timeout": REDIS_TIMEOUT, "socket_connect_timeout": REDIS_TIMEOUT}
        # Automatic retries are off, because they would hide whether a command ran.
        self._redis: Any = redis.Redis.from_url(address, protocol=2, retry=Retry(NoBackoff(), 0), **timeouts)
        self._prefix = f"wltls:{name}:"
        self._keys = self._head, self._entries, self._ids = [self._prefix + key for key in ("head", "entries", "ids")]
        self._origin = ""  # `head` sets it once, so that appends fail if the log is later lost or replaced.
        with self._translating_errors():
            check_version(int(self._redis.hget(self._head, "version") or VERSION))
            while self._run(scripts.CONVERT_STREAM, VERSION, more_keys=[self._prefix + "converted"]):
                pass

    @contextlib.contextmanager
    def _translating_errors(self, on_no_answer: type[Unavailable] = Unavailable) -> Iterator[None]:
        try:
            yield
        except redis.ResponseError as error:
            if "read only replica" in str(error):
                # A failover has demoted this node. A new connection follows the name or the proxy to the new primary.
                self._redis.connection_pool.disconnect(inuse_connections=False)
            raise (Full if "maxmemory" in str(error) else Unavailable)(f"Redis refuses: {error}") from None
        except redis.RedisError as error:
            raise on_no_answer(f"Redis does not answer: {error}") from None

    def _run(self, script: str, *arguments: Any, more_keys: Sequence[str] = (), even_if_full: bool = False) -> Any:
        keys = [*self._keys, *more_keys]
        return self._redis.eval(scripts.EVEN_IF_FULL * even_if_full + script, len(keys), *keys, *arguments)

    def durability_warning(self) -> str | None:
        """Say how Redis's settings could lose acknowledged changes, or return None if they cannot."""
        try:
            settings = self._redis.config_get("append*") | self._redis.config_get("maxmemory-policy")
        except redis.RedisError:
            return "Redis does not show its settings; it needs appendonly yes and appendfsync always to lose nothing"
        if (settings.get("appendonly"), settings.get("appendfsync")) != ("yes", "always"):
            return "Redis can lose acknowledged changes, because it lacks appendonly yes and appendfsync always"
        if settings.get("maxmemory-policy", "").startswith("allkeys"):
            return "Redis can evict the log; set maxmemory-policy noeviction"
        return None

    def head(self) -> Head:
        with self._translating_errors():
            origin, *numbers = self._redis.hmget(self._head, "origin", "end", "time", "trimmed")
        self._origin = self._origin or (origin or b"").decode()
        return Head((origin or b"").decode(), *(int(number or 0) for number in numbers))

    def now(self) -> int:
        with self._translating_errors():
            seconds, microseconds = self._redis.time()
        return seconds * SECOND + microseconds

    def begin(self, origin: str, snapshot: Path) -> None:
        with self._translating_errors():
            self._upload(origin, 0, snapshot)
            self._redis.pipeline().hsetnx(self._head, "version", VERSION).hsetnx(self._head, "origin", origin).execute()
            if self.head().origin != origin:  # Another replica began the log first, with another model.
                self._redis.delete(self._key(origin, 0), self._key(origin, "all"))

    def append(self, entries: list[PendingEntry], even_if_full: bool = False) -> list[int]:
        arguments: list[Any] = [self._origin, VERSION]
        for change, id_positions in entries:
            arguments += [encode_json(change), len(change.ids)]
            arguments += [part for pair in zip(change.ids, id_positions, strict=True) for part in pair]
        with self._translating_errors(InDoubt):
            return self._run(scripts.APPEND, *arguments, even_if_full=even_if_full)

    def read(self, start: int, limit: int) -> list[Entry]:
        with self._translating_errors():
            found = self._redis.zrangebyscore(self._entries, start, "+inf", 0, limit)
        return [Entry(int(last), int(time), text) for last, time, text in (one.decode().split(" ", 2) for one in found)]

    def positions_of(self, ids: list[str]) -> list[int]:
        with self._translating_errors():
            return [int(position or 0) for position in self._redis.hmget(self._ids, ids)]

    def trim(self, last_position: int, ids: list[str]) -> None:
        with self._translating_errors():
            self._run(scripts.TRIM, last_position, *ids)

    def rewrite(self, entries: list[Entry]) -> None:
        arguments = [part for last, time, text in entries for part in (last, f"{last} {time} {text}")]
        with self._translating_errors():
            self._run(scripts.REWRITE, *arguments)

    def purge_deleted(self) -> None:
        """Do nothing, because Redis decides by itself when to rewrite its append-only file."""

    def _key(self, origin: str, position: int | str) -> str:
        """Return the key of a snapshot, or for "all" the key of the set of their positions."""
        return f"{self._prefix}snapshots:{origin[:16]}:{position}"

    def _upload(self, origin: str, position: int, file: Path, even_if_full: bool = False) -> None:
        """Upload to a temporary key that expires, and then rename it, so that no replica sees part of a snapshot."""
        draft, n_chunks = f"{self._prefix}draft:{secrets.token_hex(8)}", 0
        keys = [draft, self._key(origin, position), self._key(origin, "all")]
        try:
            with file.open("rb") as source:
                while chunk := source.read(CHUNK_BYTES):
                    n_chunks += 1
                    length = self._run(
                        scripts.ADD_CHUNK, chunk, SNAPSHOT_LEASE, more_keys=keys, even_if_full=even_if_full
                    )
                    if length != n_chunks:
                        raise Unavailable("Redis lost a chunk of the snapshot")
            self._run(scripts.FINISH_SNAPSHOT, position, more_keys=keys)
        finally:
            self._redis.delete(draft)

    def snapshot_positions(self) -> list[int]:
        with self._translating_errors():
            return sorted(map(int, self._redis.smembers(self._key(self._origin, "all"))))

    def put_snapshot(self, position: int, file: Path, is_urgent: bool = False) -> bool:
        with self._translating_errors():
            if is_urgent:
                self._upload(self._origin, position, file, even_if_full=True)
                return True
            if not self._redis.set(self._prefix + "uploading", 1, nx=True, ex=SNAPSHOT_LEASE):
                return False
            try:
                self._upload(self._origin, position, file)
            finally:
                self._redis.delete(self._prefix + "uploading")
        return True

    @contextlib.contextmanager
    def snapshot_file(self, position: int) -> Iterator[Path]:
        key = self._key(self._origin, position)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "snapshot.wltls")
            with self._translating_errors(), path.open("wb") as file:
                for number in range(max(self._redis.llen(key), 1)):
                    if (chunk := self._redis.lindex(key, number)) is None:
                        raise Gone(f"the snapshot at position {position} is gone")
                    file.write(chunk)
            yield path

    def drop_snapshot(self, position: int) -> None:
        with self._translating_errors():
            pipe = self._redis.pipeline(transaction=False)  # A full Redis refuses any transaction.
            pipe.unlink(self._key(self._origin, position)).srem(self._key(self._origin, "all"), position).execute()

    def close(self) -> None:
        self._redis.close()
