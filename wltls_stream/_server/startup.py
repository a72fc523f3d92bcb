"""Open a model's file together with its log, and reconcile the two if the file was changed while no server ran."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._estimator import internal_api
from .._storage import files
from .._storage.atomic import remove_drafts
from .erasure import Eraser
from .example_journal import import_journal
from .log import MAINTENANCE, Log, entries_between, is_in_history, retained_entries
from .log_state import START, LogPoint, LogState
from .lost_entries import accept_lost_entries, open_whole_log
from .model_adapter import Model, ModelAdapter, load_model
from .replica import Notify, Replica
from .snapshots import SnapshotPolicy, Snapshotter, append_maintenance, capture, trim
from .sqlite_log import log_folder
from .writer import Writer

Header = dict[str, Any]


@contextlib.contextmanager
def open_writer(
    path: Path, url: str | None, blank: Model, policy: SnapshotPolicy, notify: Notify, accepts_loss: bool = False
) -> Iterator[Writer]:
    """Yield a writer that has caught up, on `blank` if there is no file and no log. The caller must lock the file."""
    remove_drafts(path)  # A killed save has left a copy of the model, which no undo would erase.
    import_journal(path, notify)
    if accepts_loss:
        accept_lost_entries(path, notify)
    header = _read_header(path)  # This comes before the log is opened, so that a file that is no model gets no log.
    if url:
        bring_up_to_date(path, notify)
        header = _read_header(path)
    with contextlib.closing(_open_redis_log(url, notify) if url else open_whole_log(path)) as log:
        if not log.head().origin:
            _begin_log(log, path, header, load_model(path) if header else blank, notify)
        elif header is None and not url:
            notify(f"{path} is missing, and comes back from its log. For a new model, remove {log_folder(path)} too")
        replica = Replica(log, notify)
        replica.catch_up()
        file_point = _reconcile_file(replica, path, header, policy.retention) if header else None
        n_missing = replica.state.applied.n_changes - (file_point or START).n_changes
        if n_missing > 0 and (file_point or not header):
            notify(f"Caught up with the log, which has {n_missing:,} changes that {path} lacked")
        snapshotter = Snapshotter(replica, path, file_point, policy)
        try:
            # A crash may have cut the last undo short, and version 1 erased nothing.
            snapshotter.erase_undone(_last_out_of_reach(replica))
        except OSError as error:
            notify(f"Undone text is still in the log: {error}")
        writer = Writer(replica, snapshotter)
        try:
            yield writer
        finally:
            if not writer.close():
                raise OSError(f"{path} could not be brought up to date; the log has every change")


def _last_out_of_reach(replica: Replica) -> list[int]:
    last_undo = replica.state.last_undo
    items = (
        item for entry in retained_entries(replica.log, last_undo or 1, last_undo) for item in entry.parsed()[1].items
    )
    return [position for item in items if item for position in item.get("out_of_reach", ())]


def bring_up_to_date(path: Path, notify: Notify) -> None:
    """Save to the model's file what a killed server had acknowledged, before anything else changes the file."""
    if not (log_folder(path) / "log.sqlite").exists():
        return
    with contextlib.closing(open_whole_log(path)) as log:
        if not _has_unsaved_changes(log):
            return
        if (header := _read_header(path)) is None:
            raise ValueError(
                f"{path} is missing, and its log has changes that were never saved. Serve it to get it back, or"
                f" remove the folder {log_folder(path)} for a new model"
            )
        replica = Replica(log, notify)
        replica.catch_up()
        if _point_of_unchanged_file(replica, header) is None:
            _check_adoptable(log, path)
        capture(replica.adapter.model, replica.state)(path)
        log.put_snapshot(replica.state.applied.position, path)
        notify(f"Note: {path} first took in what its server had learned and not yet saved")


def _read_header(path: Path) -> Header | None:
    try:
        return files.header_of(path) if path.exists() else None
    except ValueError as error:
        if log_folder(path).is_dir():
            raise ValueError(f"{error}. Move it away, and a server gets the model back from its log") from None
        raise


def _open_redis_log(url: str, notify: Notify) -> Log:
    from .redis_log import RedisLog

    log = RedisLog(url)
    if warning := log.durability_warning():
        notify(f"Warning: {warning}")
    return log


def _begin_log(log: Log, path: Path, header: Header | None, model: Model, notify: Notify) -> None:
    """Begin a log with the model's checksum as its origin, so that replicas started from copies of a file agree."""
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        snapshot = Path(folder, "first.wltls")
        if header is None:
            model.save(snapshot)
        origin = (header or files.header_of(snapshot))["sha256"]
        capture(model, LogState(origin, internal_api.has_integer_keys(model), START, [START]))(snapshot)
        log.begin(origin, snapshot)
    if header and "log" in header:
        notify(f"Began a new log. {path} comes from another, and lacks any changes that came there after it was saved")
    elif log.is_shared:
        notify(f"Began a new log, with {path if header else 'a blank model'}")


def _reconcile_file(replica: Replica, path: Path, header: Header, retention: float) -> LogPoint | None:
    """Return the file's point in the log, after adopting it if it was changed. Return None if it is damaged."""
    if (point := _point_of_unchanged_file(replica, header)) is None:
        _check_adoptable(replica.log, path)
        _adopt_file(replica, path, header, retention)
        replica.notify(
            f"{path} was changed while no server ran. It is served as it is, and no undo reaches back past now"
        )
        return replica.state.applied
    try:
        with files.opened(path):  # Opening the file verifies its checksum.
            return point
    except ValueError as error:
        replica.notify(f"Writing the model's file again from the log: {error}")
        return None


def _point_of_unchanged_file(replica: Replica, header: Header) -> LogPoint | None:
    """Return the file's point in the log, or None if the file is not as a server of this log left it."""
    point = START if header["sha256"] == replica.state.origin else _point_in_log(replica, header.get("log"))
    # A single server writes its file before each snapshot, so an older file is a backup that someone has restored.
    is_backup = point and not replica.log.is_shared and point.position < max(replica.log.snapshot_positions())
    return None if is_backup else point


def _point_in_log(replica: Replica, stored_state: Any) -> LogPoint | None:
    """Return the point at which a LogState in a file's header was saved, or None if it is not one of this log's."""
    match stored_state:
        case {"origin": replica.state.origin, "place": [int(position), int(time), int(n_changes)]}:
            is_of_this_log = position == 0 or stored_state.get("first_time", 0) == replica.state.first_entry_time
            if is_of_this_log and is_in_history(replica.log, replica.log.head(), position, time):
                return LogPoint(position, time, n_changes)
    return None


def _has_unsaved_changes(log: Log) -> bool:
    head = log.head()
    saved = max([head.trimmed, *log.snapshot_positions()])
    return any(change.kind != MAINTENANCE for _, _, change in entries_between(log, saved, head.end))


def _check_adoptable(log: Log, path: Path) -> None:
    """Refuse a changed file if serving it would lose acknowledged changes, or set this replica apart from others."""
    if log.is_shared:
        raise ValueError(
            f"{path} is not the model that this log leads to. Name a file that does not exist to follow the log,"
            " or a new log, as in redis://host/0#name, to serve this model"
        )
    if _has_unsaved_changes(log):
        raise ValueError(
            f"{path} was replaced, and its log has changes that were never saved. Move the file away to get the"
            f" log's model back, or the folder {log_folder(path)} to serve this one"
        )


def _set_aside(replica: Replica, path: Path, n_lacking: int) -> None:
    """Keep the log's model, whose snapshots are about to be deleted. It may be the only copy of its changes."""
    copy = log_folder(path) / f"set-aside-{replica.state.applied.position}.wltls"
    capture(replica.adapter.model, replica.state)(copy)
    replica.notify(
        f"Set aside {n_lacking:,} change{'s' * (n_lacking > 1)} that {path} is not known to hold. The model that has"
        f" them is {copy}: to serve it again, stop and copy it over {path.name}, or else delete it"
    )


def _adopt_file(replica: Replica, path: Path, header: Header, retention: float) -> None:
    """Make a changed file the log's only snapshot. Only the ids of changes that it is known to hold stay taken."""
    model, stored_state = load_model(path), header.get("log") or header.get("was_served") or {}
    # Erasure is finished first. Once the file is the only snapshot, a reverted change that should be erased cannot be
    # told from one that was only set aside.
    Eraser(replica.log).erase(replica.state, ())
    held = _point_in_log(replica, stored_state)
    if n_lacking := replica.state.applied.n_changes - (held or START).n_changes:
        _set_aside(replica, path, n_lacking)
    append_maintenance(replica, None, retention)  # A new entry gives this file a point that no earlier file has.
    state = replica.state
    state.reverted = stored_state.get("void", []) if held else []
    state.revert([[(held or START).position + 1, state.applied.position]])
    state.has_integer_keys = internal_api.has_integer_keys(model)
    state.snapshots, state.min_snapshot_position = [state.applied], state.applied.position + 1
    with tempfile.TemporaryDirectory(prefix=".wltls-", dir=path.parent) as folder:
        write, snapshot = capture(model, state), Path(folder, "adopted.wltls")
        write(snapshot)
        replica.log.put_snapshot(state.applied.position, snapshot)
        trim(replica.log, state)
        write(path)  # The file is written last, so that after a crash the next start adopts it again.
    replica.adapter = ModelAdapter(model, state.has_integer_keys)
