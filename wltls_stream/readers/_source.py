"""The bytes of a path, standard input or binary stream, unzipped and counted."""

import gzip
import io
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any

BLOCK_SIZE = 1 << 16
_SIGNATURE_SIZE = 4
_OTHER_FILES = {
    rb"PK\x03\x04": "a zip archive or an Excel workbook",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"BZh\d1AY&SY": "compressed with bzip2",
    rb"\xfd7zX": "compressed with xz",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb"PAR1\x15": "a Parquet file",
    rb"\x1f\x8b": "compressed twice",
    rb"(?s).{257}ustar(\x00|  \x00)": "a tar archive",
}

Openable = str | os.PathLike[str] | IO[bytes]


def name_of(source: Openable) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fsdecode(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "stream"


class Source(io.RawIOBase):
    """Counts bytes before they are unzipped, so that the count ends at the file's size."""

    _owned = False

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
        self.bytes_read = 0
        self.size = None
        if self._owned and stat.S_ISREG((status := os.fstat(self._stream.fileno())).st_mode):
            self.size = status.st_size

    def read(self, size: int = -1) -> bytes:
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
        else:
            data = self._read(size)
        self.bytes_read += len(data)
        return data

    def blocks(self) -> Iterator[bytes]:
        self._unread = _start(self._read)
        read = gzip.GzipFile(fileobj=self, mode="rb").read1 if self._unread.startswith(b"\x1f\x8b") else self.read
        block = _start(read)
        for signature, what in _OTHER_FILES.items():
            if re.match(signature, block):
                raise ValueError(f"the file is {what}; save it as text, plain or with gzip")
        while block:
            yield block
            block = read(BLOCK_SIZE)

    def close(self) -> None:
        if self._owned:
            self._stream.close()
        super().close()


def _start(read: Any) -> bytes:
    """Read enough to hold a signature or a byte-order mark, however slowly the bytes arrive."""
    start = b""
    while len(start) < _SIGNATURE_SIZE and (more := read(BLOCK_SIZE)):
        start += more
    return start
