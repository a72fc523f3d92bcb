"""A lock that lets one process at a time change a model's file. The system releases it if the process dies."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

CHECK_TIMEOUT = 0.5  # In seconds. Two saves that check the lock at the same moment must not refuse each other.


def _lock_path(path: str | os.PathLike[str]) -> Path:
    model = Path(os.path.realpath(os.fsdecode(path)))
    return model.with_name(f".{model.name[:200]}.lock")


@contextlib.contextmanager
def locked(path: str | os.PathLike[str], timeout: float = 0) -> Iterator[None]:
    import filelock  # This module is slow to import, and most commands need no lock.

    lock = filelock.FileLock(_lock_path(path), timeout=timeout)
    try:
        lock.acquire()
    except filelock.Timeout:
        cause = "another process is serving or changing this model; stop that first"
        raise OSError(errno.EBUSY, cause, os.fsdecode(path)) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()


def check_unlocked(path: str | os.PathLike[str]) -> None:
    """Raise an OSError if a server or a command holds the lock. Saves do not keep it, so they may overlap."""
    if os.path.exists(_lock_path(path)):
        with locked(path, CHECK_TIMEOUT):
            pass
