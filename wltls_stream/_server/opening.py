"""Bringing a model's file and a log together."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._estimator import doors
from .._storage import files
from .keeper import Keeper, Policy, trim
from .ledger import Ledger, Place
from .log import Log, entries_between, is_in_history
from .replica import Replica
from .served import Served
from .sqlite_log import SqliteLog, folder_of
from .writer import Writer

Tell = Callable[[str], None]


@contextlib.contextmanager
def writing(path: Path, url: str | None, new_model: Callable[[], Any], policy: Policy, tell: Tell) -> Iterator[Writer]:
    """Yield a writer that has caught up. The caller must have claimed the model's file."""
    header = files.header_of(path) if path.exists() else None  # A file that is no model must not get a log.
    if url:
        bring_up_to_date(path, tell)
        header = files.header_of(path) if path.exists() else None
    with contextlib.closing(_shared_log(url, tell) if url else SqliteLog(folder_of(path))) as log:
        if not log.head().origin:
            header = _begin(log, path, header, new_model)
        saved = _place_in(log, header) if header else None
        if header and saved is None:
            _check_replaceable(log, path)
        replica = Replica(log, tell)
        replica.catch_up()
        if header and saved is None:
            saved = _adopt(replica, path)
            tell(f"{path} was changed while no server ran. It is served as it is, and no undo reaches back past now")
        elif (n_missing := replica.ledger.place.changes - (saved.changes if saved else 0)) > 0:
            tell(f"Caught up with the log, which has {n_missing:,} changes that {path} lacked")
        writer = Writer(replica, Keeper(replica, path, saved, policy, tell), policy.retention, tell)
        try:
            yield writer
        finally:
            if not writer.close():
                raise OSError(f"{path} could not be brought up to date; the log has every change")


def bring_up_to_date(path: Path, tell: Tell) -> None:
    """Put into the file what a server that was killed had acknowledged, before anything else changes the file."""
    if not (folder_of(path) / "log.sqlite").exists():
        return
    with contextlib.closing(SqliteLog(folder_of(path))) as log:
        if not _has_unsaved(log):
            return
        if path.exists() and _place_in(log, files.header_of(path)) is None:
            _check_replaceable(log, path)
        replica = Replica(log, tell)
        replica.catch_up()
        doors.saver_of(replica.served.model, {"log": vars(replica.ledger)})(path)
        log.put_snapshot(replica.ledger.place.position, path)
        tell(f"Note: {path} first took in what its server had learned and not yet saved")


def _shared_log(url: str, tell: Tell) -> Log:
    from .redis_log import RedisLog

    log = RedisLog(url)
    if risk := log.risk():
        tell(f"Warning: {risk}")
    return log


def _begin(log: Log, path: Path, header: dict[str, Any] | None, new_model: Callable[[], Any]) -> dict[str, Any] | None:
    """The origin is the first model's checksum, so replicas that start together from copies of one file agree."""
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        draft = Path(folder, "first.wltls")
        model = Served.load(path, False).model if header else new_model()
        if header is None:
            model.save(draft)
        ledger = Ledger.starting((header or files.header_of(draft))["sha256"], doors.has_integer_keys(model))
        doors.saver_of(model, {"log": vars(ledger)})(draft)
        log.begin(ledger.origin, draft)
    return header


def _place_in(log: Log, header: dict[str, Any]) -> Place | None:
    """None if the log does not lead to that file."""
    head = log.head()
    if header["sha256"] == head.origin:
        return Place(0, 0, 0)
    if header.get("log", {}).get("origin") != head.origin:
        return None
    place = Place(*header["log"]["place"])
    return place if is_in_history(log, head, place.position, place.time) else None


def _has_unsaved(log: Log) -> bool:
    head = log.head()
    after = max([head.trimmed, *log.snapshots()])
    return any(change.kind != "upkeep" for _, change in entries_between(log, after, head.end))


def _check_replaceable(log: Log, path: Path) -> None:
    if log.is_shared:
        raise ValueError(
            f"{path} is not the model that this log leads to. Name a file that does not exist to follow the log,"
            " or a new log, as in redis://host/0#name, to serve this model"
        )
    if _has_unsaved(log):
        raise ValueError(
            f"{path} was replaced, and its log has changes that were never saved. Move the file away to get the"
            f" log's model back, or the folder {folder_of(path)} to serve this one"
        )


def _adopt(replica: Replica, path: Path) -> Place:
    """The ids stay known, so a late retry still counts once."""
    model, ledger = Served.load(path, False).model, replica.ledger
    ledger.integer_keys = doors.has_integer_keys(model)
    ledger.snapshots, ledger.least_snapshot = [ledger.place], ledger.place.position + 1
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        write = doors.saver_of(model, {"log": vars(ledger)})
        write(Path(folder, "adopted.wltls"))
        replica.log.put_snapshot(ledger.place.position, Path(folder, "adopted.wltls"))
        trim(replica.log, ledger)
        write(path)  # Last, so that a crash before it only repeats all this.
    replica.served = Served(model, ledger.integer_keys)
    return ledger.place
