"""The log that replicas share: a Redis stream, with the snapshots beside it."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from .log import SECOND, VERSION, Entry, Gone, Head, InDoubt, PendingEntry, Unavailable, check_version, encode_json
from .tuning import REDIS_TIMEOUT, UPLOAD_LEASE

CHUNK_BYTES = 1 << 20  # A snapshot is stored as a list of chunks, so that no single command blocks Redis for long.

# Both scripts take the keys of the head, the entries and the ids. This one's arguments are the origin, the version,
# and for each entry, its text, its number of ids, and each id with its expected position. `whole` avoids exponents.
APPEND_SCRIPT = """
local function whole(number) return string.format('%.0f', number) end
local head, clock = redis.call('HMGET', KEYS[1], 'origin', 'end', 'time'), redis.call('TIME')
if head[1] ~= ARGV[1] then return redis.error_reply('it has lost the log') end
local last, time = tonumber(head[2] or 0), math.max(clock[1] * 1000000 + clock[2] - 1, tonumber(head[3] or 0))
local at, ends = 3, {}
while at < #ARGV do
    local n, is_expected = tonumber(ARGV[at + 1]), true
    for i = 1, n do
        is_expected = is_expected and (redis.call('HGET', KEYS[3], ARGV[at + 2 * i]) or '0') == ARGV[at + 2 * i + 1]
    end
    if is_expected then
        time = time + 1
        redis.call('XADD', KEYS[2], whole(last + n) .. '-0', 'time', whole(time), 'text', ARGV[at])
        for i = 1, n do redis.call('HSET', KEYS[3], ARGV[at + 2 * i], whole(last + i)) end
        last = last + n
        redis.call('HSET', KEYS[1], 'end', whole(last), 'time', whole(time), 'version', ARGV[2])
    end
    ends[#ends + 1] = is_expected and last or 0
    at = at + 2 + 2 * n
end
return ends
"""
# The arguments are the last position and the ids. The script begins with a deletion, so it runs even if Redis is full.
TRIM_SCRIPT = """
local last = tonumber(ARGV[1])
redis.call('XTRIM', KEYS[2], 'MINID', ARGV[1] .. '-1')
for i = 2, #ARGV do
    if tonumber(redis.call('HGET', KEYS[3], ARGV[i]) or 0) <= last then redis.call('HDEL', KEYS[3], ARGV[i]) end
end
if tonumber(redis.call('HGET', KEYS[1], 'trimmed') or 0) < last then redis.call('HSET', KEYS[1], 'trimmed', ARGV[1]) end
"""


@contextlib.contextmanager
def _translating_errors(on_no_answer: type[Unavailable] = Unavailable) -> Iterator[None]:
    try:
        yield
    except redis.ResponseError as error:
        raise Unavailable(f"Redis refuses: {error}") from None
    except redis.RedisError as error:
        raise on_no_answer(f"Redis does not answer: {error}") from None


class RedisLog:
    is_shared = True

    def __init__(self, url: str) -> None:
        address, _, name = url.partition("#")
        timeouts = {"socket_timeout": REDIS_TIMEOUT, "socket_connect_timeout": REDIS_TIMEOUT}
        # Automatic retries are off, because they would hide whether a command ran.
        self._redis: Any = redis.Redis.from_url(address, protocol=2, retry=Retry(NoBackoff(), 0), **timeouts)
        self._prefix = f"wltls:{name or 'default'}:"
        self._keys = self._head, self._entries, self._ids = [self._prefix + key for key in ("head", "entries", "ids")]
        self._origin = ""  # `head` sets it once, so that appends fail if the log is later lost or replaced.
        with _translating_errors():
            check_version(int(self._redis.hget(self._head, "version") or VERSION))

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
        with _translating_errors():
            origin, *numbers = self._redis.hmget(self._head, "origin", "end", "time", "trimmed")
        self._origin = self._origin or (origin or b"").decode()
        return Head((origin or b"").decode(), *(int(number or 0) for number in numbers))

    def now(self) -> int:
        with _translating_errors():
            seconds, microseconds = self._redis.time()
        return seconds * SECOND + microseconds

    def begin(self, origin: str, snapshot: Path) -> None:
        with _translating_errors():
            self._upload(origin, 0, snapshot)
            self._redis.pipeline().hsetnx(self._head, "version", VERSION).hsetnx(self._head, "origin", origin).execute()
            if self.head().origin != origin:  # Another replica began the log first, with another model.
                self._redis.delete(self._key(origin, 0), self._key(origin, "all"))

    def append(self, entries: list[PendingEntry]) -> list[int]:
        arguments: list[Any] = [self._origin, VERSION]
        for change, id_positions in entries:
            arguments += [encode_json(change), len(change.ids)]
            arguments += [part for pair in zip(change.ids, id_positions, strict=True) for part in pair]
        with _translating_errors(InDoubt):
            return self._redis.eval(APPEND_SCRIPT, 3, *self._keys, *arguments)

    def read(self, start: int, limit: int) -> list[Entry]:
        with _translating_errors():
            found = self._redis.xrange(self._entries, f"{start}-0", count=limit)
        return [Entry(int(key[:-2]), int(fields[b"time"]), fields[b"text"]) for key, fields in found]

    def positions_of(self, ids: list[str]) -> list[int]:
        with _translating_errors():
            return [int(position or 0) for position in self._redis.hmget(self._ids, ids)]

    def trim(self, last_position: int, ids: list[str]) -> None:
        with _translating_errors():
            self._redis.eval(TRIM_SCRIPT, 3, *self._keys, last_position, *ids)

    def purge_deleted(self) -> None:
        """Do nothing, because Redis decides by itself when to rewrite its append-only file."""

    def _key(self, origin: str, position: int | str) -> str:
        """Return the key of a snapshot, or for "all" the key of the set of their positions."""
        return f"{self._prefix}snapshots:{origin[:16]}:{position}"

    def _upload(self, origin: str, position: int, file: Path) -> None:
        """Upload to a temporary key that expires, and then rename it, so that no replica sees part of a snapshot."""
        draft, n_chunks = f"{self._prefix}draft:{secrets.token_hex(8)}", 0
        with file.open("rb") as source:
            while chunk := source.read(CHUNK_BYTES):
                n_chunks += 1
                if self._redis.pipeline().rpush(draft, chunk).expire(draft, UPLOAD_LEASE).execute()[0] != n_chunks:
                    raise Unavailable("Redis lost a part of the snapshot")
        key = self._key(origin, position)
        self._redis.pipeline().rename(draft, key).persist(key).sadd(self._key(origin, "all"), position).execute()

    def snapshot_positions(self) -> list[int]:
        with _translating_errors():
            return sorted(map(int, self._redis.smembers(self._key(self._origin, "all"))))

    def put_snapshot(self, position: int, file: Path) -> bool:
        with _translating_errors():
            if not self._redis.set(self._prefix + "uploading", 1, nx=True, ex=UPLOAD_LEASE):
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
            with _translating_errors(), path.open("wb") as file:
                for number in range(max(self._redis.llen(key), 1)):
                    if (chunk := self._redis.lindex(key, number)) is None:
                        raise Gone(f"the snapshot at position {position} is gone")
                    file.write(chunk)
            yield path

    def drop_snapshot(self, position: int) -> None:
        with _translating_errors():
            pipe = self._redis.pipeline(transaction=False)  # A full Redis refuses any transaction.
            pipe.unlink(self._key(self._origin, position)).srem(self._key(self._origin, "all"), position).execute()

    def close(self) -> None:
        self._redis.close()
