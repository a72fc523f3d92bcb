"""A lock that lets one process at a time change a model's file. The system releases it if the process dies."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    import filelock  # This module is slow to import, and most commands need no lock.

    model = Path(os.path.realpath(path))
    lock = filelock.FileLock(model.with_name(f".{model.name[:200]}.lock"), timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise ValueError(f"{path}: another process is serving or changing this model; stop that first") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()
