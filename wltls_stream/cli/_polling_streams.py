"""Binary streams that call `on_poll` before each read and while a pipe is idle, so that a command can save or stop."""

import io
import os
import queue
import stat
import sys
import threading
from collections.abc import Callable

from ..readers._source import BLOCK_SIZE, source_name

SECONDS_PER_POLL = 0.1  # A shorter wait reacts to a signal sooner, and wakes an idle process more often.


def regular_file_size(path: str) -> int | None:
    """Return the size of a regular file, or None for anything that can be read only once."""
    if path == "-":
        return None
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        raise ValueError(f"{path}: it is a folder, not a file")
    return status.st_size if stat.S_ISREG(status.st_mode) else None


class PollingFile(io.BufferedReader):
    def __init__(self, path: str, on_poll: Callable[[], None]) -> None:
        super().__init__(io.FileIO(path))
        self._on_poll = on_poll

    def read1(self, size: int = -1) -> bytes:
        self._on_poll()
        return super().read1(size)


class PollingPipe(io.RawIOBase):
    """A thread does the waiting, because `select` does not work on Windows' pipes. `on_poll` hears of each wait."""

    def __init__(self, path: str, on_poll: Callable[[bool], None]) -> None:
        self.name = source_name(path)
        if path == "-" and sys.stdin is None:
            raise ValueError("standard input is closed")
        self._on_poll = on_poll
        self._blocks: queue.Queue[bytes | OSError] = queue.Queue(maxsize=4)
        self._unread = b""
        self._ended = False
        threading.Thread(target=self._receive, args=[path], daemon=True).start()

    def read(self, size: int = -1) -> bytes:
        while not self._unread and not self._ended:
            self._on_poll(self._blocks.empty())
            try:
                block = self._blocks.get(timeout=SECONDS_PER_POLL)
            except queue.Empty:
                continue
            if isinstance(block, OSError) or not block:
                self._on_poll(False)  # Ctrl-C or a hangup ends the writer too, perhaps in the middle of a line.
            if isinstance(block, OSError):
                raise block
            self._unread, self._ended = block, not block
        block = self._unread[:size] if size >= 0 else self._unread
        self._unread = self._unread[len(block) :]
        return block

    def _receive(self, path: str) -> None:
        try:
            if path == "-":
                # Python aborts on exit if a thread still holds the lock of stdin's buffer.
                self._pass_on(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer).read)
            else:
                with io.FileIO(path) as pipe:
                    self._pass_on(pipe.read)
        except OSError as error:
            self._blocks.put(error)

    def _pass_on(self, read: Callable[[int], bytes | None]) -> None:
        while (block := read(BLOCK_SIZE)) != b"":
            if block is None:  # The pipe is non-blocking, and empty for now.
                threading.Event().wait(SECONDS_PER_POLL)
            else:
                self._blocks.put(block)
        self._blocks.put(b"")
