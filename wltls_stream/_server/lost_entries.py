"""Refuse a SQLite log that is shorter than it once was, or go on from it when the operator says so."""

import contextlib
import shutil
import time
from pathlib import Path

from .replica import Notify
from .sqlite_log import SqliteLog, log_folder


def open_whole_log(path: Path) -> SqliteLog:
    """Open the log of the model at that path."""
    log = SqliteLog(log_folder(path))
    if (furthest := log.furthest_end()) > (end := log.head().end):
        log.close()
        raise ValueError(
            f"the log {log_folder(path)} ends at position {end:,}, but had reached {furthest:,}: one of its files is"
            " damaged or missing. Restore the whole folder, or go on without those changes by wltls serve --accept-loss"
        )
    return log


def accept_lost_entries(path: Path, notify: Notify) -> None:
    """Make a short log usable, with as many changes as can be kept."""
    if not (folder := log_folder(path)).is_dir():
        return
    with contextlib.closing(SqliteLog(folder)) as log:
        furthest, end, newest = log.furthest_end(), log.head().end, max(log.snapshot_positions(), default=0)
        if furthest <= end:
            return
        notify(f"Going on from position {max(end, newest):,}, though the log had reached {furthest:,}")
        if newest <= end:
            log.record_end()
            return
        if not path.exists():
            with log.snapshot_file(newest) as snapshot:
                shutil.copyfile(snapshot, path)
    # The model's file is further on than the log, so it begins a new one.
    damaged = folder.rename(f"{folder}.damaged-{int(time.time())}")
    notify(f"Moved the damaged log to {damaged}. It holds users' text, so delete it when you no longer need it")
