"""The bytes of a path, standard input or binary stream, decompressed and counted."""

import contextlib
import gzip
import io
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from xopen import xopen

from ._errors import StopReading

BLOCK_SIZE = 1 << 16
_UNSUPPORTED_SIGNATURES = {
    rb"PK\x03\x04": "a zip archive; unpack it",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook; save it as .xlsx, with no password",
    rb"PAR1\x15|ARROW1\x00": "Parquet or Arrow, and compressed again; unpack it",
    rb"\x1f\x8b": "compressed twice; unpack it once",
    rb"(?s).{257}ustar(\x00|  \x00)": "a tar archive; unpack it",
    rb"\x93NUMPY": "an .npy file, which has no labels; use np.savez(path, x=vectors, y=labels)",
}
_BINARY_SIGNATURES = {
    "npz": rb"(?s)PK\x03\x04.{26}[^\x00]{1,255}?\.npy",
    "xlsx": rb"(?s)PK\x03\x04.{26}(\[Content_Types\]|_rels/|docProps/|xl/)",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\x00|(?s:\xff{4}...\x00)",
}

Openable = str | os.PathLike[str] | IO[bytes]


def source_name(source: Openable) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fsdecode(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "stream"


def _is_regular_file(stream: Any) -> bool:
    """Ask the operating system, because a wrapper around a pipe can claim to be seekable."""
    with contextlib.suppress(AttributeError, OSError):
        return isinstance(stream, io.BytesIO) or stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    return False


class Source(io.RawIOBase):
    """Counts bytes before they are decompressed, so that the count ends at the file's size."""

    _owned = _was_stopped = False
    _copy: IO[bytes] | None = None

    def __init__(self, source: Openable) -> None:
        self._stream: Any = source
        if source == "-":
            if sys.stdin is None:
                raise ValueError("it is closed")
            self._stream = sys.stdin.buffer
        elif isinstance(source, str | os.PathLike):
            self._stream, self._owned = open(source, "rb"), True  # noqa: SIM115
        elif isinstance(source, io.TextIOBase):
            raise ValueError("the stream must be opened in binary mode")
        # read1 returns what a pipe has now; read would wait for a whole block.
        self._read = getattr(self._stream, "read1", self._stream.read)
        self._unread = b""
        self._start = self._stream.tell() if _is_regular_file(self._stream) else None
        self.bytes_read = 0
        self.size = os.fstat(self._stream.fileno()).st_size if self._owned and not self.is_pipe else None

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        """Return the next bytes without consuming them, after waiting for `size` of them or for a line's end."""
        while len(self._unread) < size and b"\n" not in self._unread and (more := self._read(BLOCK_SIZE)):
            self._unread += more
        return self._unread

    def readinto(self, buffer: Any) -> int:
        data = self._unread or self._read(len(buffer))
        data, self._unread = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)

    @property
    def is_pipe(self) -> bool:
        return self._start is None

    def binary_format(self) -> str | None:
        start = self.peek(300 if self.peek(2).startswith((b"PK", b"PA", b"AR", b"\xff\xff")) else 2)
        return next((name for name, signature in _BINARY_SIGNATURES.items() if re.match(signature, start)), None)

    def seekable_stream(self) -> IO[bytes]:
        """Return the whole source as a stream that can seek. A pipe is first copied to a temporary file."""
        if self._start != 0:
            self._copy = tempfile.TemporaryFile()  # noqa: SIM115
            shutil.copyfileobj(self, self._copy)
        stream = self._copy or self._stream
        stream.seek(0)
        return stream

    def blocks(self) -> Iterator[bytes]:
        """Yield the decompressed bytes, and refuse by name the kinds of file that no format reads."""
        # xopen's gzip reader fills its buffer before it returns, which would hold up a pipe and misplace damage.
        is_gzip = self.peek(2).startswith(b"\x1f\x8b")
        file = gzip.open(self) if is_gzip else xopen(self, "rb", threads=0)  # type: ignore[call-overload]  # noqa: SIM115
        read = getattr(file, "read1", file.read)
        is_first = True
        while True:
            try:
                block = read(BLOCK_SIZE)
            except Exception as error:  # Each decompressor has exceptions of its own.
                self._was_stopped = isinstance(error, StopReading)
                if file is self or isinstance(error, StopReading | MemoryError) or getattr(error, "errno", None):
                    raise
                raise ValueError(f"the compressed data is damaged or cut short ({error})") from None
            for signature, description in _UNSUPPORTED_SIGNATURES.items() if is_first else ():
                if re.match(signature, block):
                    raise ValueError(f"the file is {description}")
            if not block:
                return
            is_first = False
            yield block

    @contextlib.contextmanager
    def reopened(self) -> Iterator["Source | None"]:
        """Give the same bytes again from the start, and then restore the position. A pipe gives None."""
        if self._start is None:
            yield None
            return
        position = self._stream.tell()
        self._stream.seek(self._start)
        try:
            yield (source := Source(self._stream))
            if source._was_stopped:  # Its reader took that for the end of the file.
                raise StopReading
        finally:
            self._stream.seek(position)

    def close(self) -> None:
        if self._owned:
            self._stream.close()
        if self._copy:
            self._copy.close()
        super().close()
