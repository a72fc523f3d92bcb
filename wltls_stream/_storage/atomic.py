"""Replacing a file so that a crash at any moment leaves the old one or the new one."""

import contextlib
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

ABANDONED_AFTER = 3600  # Seconds without a write, after which no live save can own a draft.


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    """A killed save leaves its draft behind, and a year of those would fill the disk."""
    with contextlib.suppress(OSError):
        for entry in os.scandir(folder):
            if re.fullmatch(re.escape(prefix) + "[0-9a-f]{16}", entry.name):
                last_write = max(path.stat().st_mtime for path in [Path(entry), *Path(entry).iterdir()])
                if time.time() - last_write > ABANDONED_AFTER:
                    shutil.rmtree(entry)


def keep_owner(draft: Path, old: os.stat_result) -> None:
    """Only root may give a file away, but anyone may keep a group that they are in."""
    for user, group in ((old.st_uid, -1), (-1, old.st_gid)) if os.name == "posix" else ():
        with contextlib.suppress(OSError):
            os.chown(draft, user, group)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write. It then takes the place, the permissions and, as far as may be, the owner of `path`."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise OSError(f"{str(path)!r} is not a regular file")
    prefix = f".{path.name[:40]}.draft-"
    remove_abandoned_drafts(path.parent, prefix)
    # A folder, because the writer may make temporary files of its own beside the draft.
    folder = path.with_name(prefix + secrets.token_hex(8))
    folder.mkdir(0o700)
    try:
        draft = folder / "draft"
        draft.touch()  # Shows what the umask gives a new file.
        old = (path if path.exists() else draft).stat()
        yield draft
        keep_owner(draft, old)
        draft.chmod(stat.S_IMODE(old.st_mode))
        flush_to_disk(draft)
        draft.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix":
        flush_to_disk(path.parent)
