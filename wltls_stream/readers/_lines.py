"""Numbered lines of bounded length, with a look at those to come."""

import io
from collections.abc import Iterator
from itertools import chain

from ._errors import ReadError, StopReading

MAX_LINE = 4_000_000  # characters; also the limit of a row that spans lines
MAX_HEAD = 1000  # lines

Line = tuple[int, str]


class Lines:
    """Splits a block at a time, so that iterating runs no Python code for each line."""

    def __init__(self, texts: Iterator[str], file: str) -> None:
        self.file = file
        self.characters = 0
        self._texts, self._blocks = texts, self._split()
        self._head: list[str] = []

    def head(self, count: int) -> list[str]:
        """Return the first lines that have arrived, after waiting for `count` that are not blank."""
        while sum(1 for line in self._head if line.strip()) < count:
            full = len(self._head) >= MAX_HEAD or self.characters > MAX_LINE
            if full or (block := next(self._blocks, None)) is None:
                break
            self._head += block
        return self._head[:MAX_HEAD]

    def __iter__(self) -> Iterator[Line]:
        return enumerate(chain(self._head, chain.from_iterable(self._blocks)), 1)

    def opening(self) -> str:
        """The first text that has arrived, however long its line. Call it before anything else."""
        first = ""
        try:
            while len(first) < MAX_LINE and len(first.strip()) < 2 and (more := next(self._texts, None)) is not None:
                first += more
        except (OSError, ValueError, StopReading) as error:
            self._texts = _raising(error)  # Whoever reads that far knows the line.
        self._texts = chain(iter([first]), self._texts)
        return first

    def texts(self) -> Iterator[str]:
        """The text as it arrives, in place of its lines."""
        for text in self._texts:
            self.characters += len(text)
            yield text

    def _split(self) -> Iterator[list[str]]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        done, unfinished = 0, ""
        try:
            for text in self._texts:
                # Files that were joined have a byte-order mark in the middle too.
                lines = newlines.decode(text).replace("\ufeff", "").split("\n")
                lines[0] = unfinished + lines[0]
                if len(lines[0]) > MAX_LINE:
                    raise ValueError(f"the line is longer than the limit of {MAX_LINE:,} characters")
                unfinished = lines.pop()
                done += len(lines)
                self.characters += len(text)
                yield lines
                del lines  # Otherwise this block's lines would stay in memory while the next block is split.
        except StopReading:
            return
        except (OSError, ValueError) as error:
            held_back = newlines.getstate()[1] & 1  # a CR that was waiting to see whether LF follows
            raise ReadError(self.file, done + held_back + 1, str(error)) from None
        if unfinished:
            yield [unfinished]


def _raising(error: Exception) -> Iterator[str]:
    yield ""
    raise error
