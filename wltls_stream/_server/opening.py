"""Bringing a model's file and a log together."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._estimator import internal_api
from .._storage import files
from .keeper import Keeper, Policy, append_upkeep, trim
from .ledger import Ledger, Place
from .log import Log, entries_between, is_in_history
from .replica import Replica
from .served import Served, load_model
from .sqlite_log import SqliteLog, folder_of
from .writer import Writer

Tell = Callable[[str], None]


@contextlib.contextmanager
def writing(path: Path, url: str | None, new_model: Callable[[], Any], policy: Policy, tell: Tell) -> Iterator[Writer]:
    """Yield a writer that has caught up. The caller must have claimed the model's file."""
    header = _header_of(path)  # A file that is no model must not get a log.
    if url:
        bring_up_to_date(path, tell)
        header = _header_of(path)
    with contextlib.closing(_shared_log(url, tell) if url else SqliteLog(folder_of(path))) as log:
        if not log.head().origin:
            _begin(log, path, header, new_model, tell)
        elif header is None and not url:
            tell(f"{path} is missing, and comes back from its log. For a new model, remove {folder_of(path)} too")
        replica = Replica(log, tell)
        replica.catch_up()
        saved = _meet_file(replica, path, header, policy.retention, tell) if header else None
        if (n_missing := replica.ledger.place.changes - (saved.changes if saved else 0)) > 0 and (saved or not header):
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
        if (header := _header_of(path)) is None:
            raise ValueError(
                f"{path} is missing, and its log has changes that were never saved. Serve it to get it back, or"
                f" remove the folder {folder_of(path)} for a new model"
            )
        replica = Replica(log, tell)
        replica.catch_up()
        if _own_place(replica, header) is None:
            _check_replaceable(log, path)
        internal_api.deferred_save(replica.served.model, {"log": replica.ledger.to_json()})(path)
        log.put_snapshot(replica.ledger.place.position, path)
        tell(f"Note: {path} first took in what its server had learned and not yet saved")


def _header_of(path: Path) -> dict[str, Any] | None:
    try:
        return files.header_of(path) if path.exists() else None
    except ValueError as error:
        if folder_of(path).is_dir():
            raise ValueError(f"{error}. Move it away, and a server gets the model back from its log") from None
        raise


def _shared_log(url: str, tell: Tell) -> Log:
    from .redis_log import RedisLog

    log = RedisLog(url)
    if risk := log.risk():
        tell(f"Warning: {risk}")
    return log


def _begin(log: Log, path: Path, header: dict[str, Any] | None, new_model: Callable[[], Any], tell: Tell) -> None:
    """The origin is the first model's checksum, so replicas that start together from copies of one file agree."""
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        draft = Path(folder, "first.wltls")
        model = load_model(path) if header else new_model()
        if header is None:
            model.save(draft)
        ledger = Ledger.starting((header or files.header_of(draft))["sha256"], internal_api.has_integer_keys(model))
        internal_api.deferred_save(model, {"log": ledger.to_json()})(draft)
        log.begin(ledger.origin, draft)
    if header and "log" in header:
        tell(f"Began a new log. {path} comes from another, and lacks any changes that came there after it was saved")
    elif log.is_shared:
        tell(f"Began a new log, with {path if header else 'a blank model'}")


def _meet_file(replica: Replica, path: Path, header: dict[str, Any], retention: int, tell: Tell) -> Place | None:
    """Return the file's place in the log, or None if it has to be written again."""
    if (place := _own_place(replica, header)) is None:
        _check_replaceable(replica.log, path)
        place = _adopt(replica, path, header, retention)
        tell(f"{path} was changed while no server ran. It is served as it is, and no undo reaches back past now")
        return place
    try:
        with files.opened(path):
            return place
    except ValueError as error:
        tell(f"Writing the model's file again from the log: {error}")
        return None


def _own_place(replica: Replica, header: dict[str, Any]) -> Place | None:
    """None if the file is not as a server of this log left it."""
    place = Place(0, 0, 0) if header["sha256"] == replica.ledger.origin else _place_of(replica, header.get("log"))
    # A lone server writes its file before each snapshot, so an older one is a backup that someone has put back.
    is_backup = place and not replica.log.is_shared and place.position < max(replica.log.snapshots())
    return None if is_backup else place


def _place_of(replica: Replica, mark: Any) -> Place | None:
    """Where a file's mark is in this log. None if the log does not lead there."""
    match mark:
        case {"origin": replica.ledger.origin, "place": [int(position), int(time), int(changes)]}:
            is_of_this_log = position == 0 or mark.get("first_time", 0) == replica.ledger.first_time
            if is_of_this_log and is_in_history(replica.log, replica.log.head(), position, time):
                return Place(position, time, changes)
    return None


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


def _adopt(replica: Replica, path: Path, header: dict[str, Any], retention: int) -> Place:
    """The ids of what the file is known to hold still count once. The others are free."""
    model, mark = load_model(path), header.get("log") or header.get("was_served") or {}
    append_upkeep(replica, None, retention)  # So that no earlier file has this one's place.
    ledger, held = replica.ledger, _place_of(replica, mark)
    ledger.void = mark.get("void", []) if held else []
    ledger.make_void([[held.position + 1 if held else 1, ledger.place.position]])
    ledger.integer_keys = internal_api.has_integer_keys(model)
    ledger.snapshots, ledger.least_snapshot = [ledger.place], ledger.place.position + 1
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        write = internal_api.deferred_save(model, {"log": ledger.to_json()})
        write(Path(folder, "adopted.wltls"))
        replica.log.put_snapshot(ledger.place.position, Path(folder, "adopted.wltls"))
        trim(replica.log, ledger)
        write(path)  # Last, so that a crash before it only repeats all this.
    replica.served = Served(model, ledger.integer_keys)
    return ledger.place
