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

ABANDONED_AFTER_SECONDS = 3600  # A draft untouched for this long is taken to belong to no running save.
MAX_NAME_IN_DRAFT = 40


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_folder(folder: Path) -> None:
    """Make a folder's list of names durable. Windows cannot open a folder, and needs no such step."""
    if os.name == "posix":
        flush_to_disk(folder)


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:MAX_NAME_IN_DRAFT]}.draft-"


def remove_drafts(path: Path) -> None:
    """Delete a file's drafts. The caller must hold the file's lock.

    A draft's name has only the start of a long file name, so such a draft may belong to another file that is being
    saved. It is deleted only once it is old enough to count as abandoned.
    """
    path = Path(os.path.realpath(path))
    min_age = 0 if len(path.name) < MAX_NAME_IN_DRAFT else ABANDONED_AFTER_SECONDS
    remove_abandoned_drafts(path.parent, _draft_prefix(path), min_age)


def remove_abandoned_drafts(folder: Path, prefix: str, min_age: float = ABANDONED_AFTER_SECONDS) -> None:
    """Delete the drafts that killed saves have left behind, which would otherwise fill the disk in time."""
    with contextlib.suppress(OSError):
        for entry in os.scandir(folder):
            if re.fullmatch(re.escape(prefix) + "[0-9a-f]{16}", entry.name):
                last_write = max(path.stat().st_mtime for path in [Path(entry), *Path(entry).iterdir()])
                if time.time() - last_write >= min_age:
                    shutil.rmtree(entry)


def copy_ownership(draft: Path, old: os.stat_result) -> None:
    """Copy the user and the group separately: only root may set the user, but a member may set the group."""
    for user, group in ((old.st_uid, -1), (-1, old.st_gid)) if os.name == "posix" else ():
        with contextlib.suppress(OSError):
            os.chown(draft, user, group)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write. It then replaces `path`, with the same permissions and, if possible, owner."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise OSError(f"{str(path)!r} is not a regular file")
    prefix = _draft_prefix(path)
    remove_abandoned_drafts(path.parent, prefix)
    # The draft gets its own folder, because the writer may create temporary files beside it.
    folder = path.with_name(prefix + secrets.token_hex(8))
    folder.mkdir(0o700)
    try:
        draft = folder / "draft"
        draft.touch()  # If `path` is new, this file shows which permissions the umask gives.
        old = (path if path.exists() else draft).stat()
        yield draft
        copy_ownership(draft, old)
        draft.chmod(stat.S_IMODE(old.st_mode))
        flush_to_disk(draft)
        draft.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    flush_folder(path.parent)
