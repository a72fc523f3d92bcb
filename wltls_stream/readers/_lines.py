"""Numbered lines of bounded length, whose first ones can be inspected before they are read."""

import io
from collections.abc import Callable, Iterator
from itertools import chain

from ._errors import ReadError, StopReading

MAX_LINE_LENGTH = 4_000_000  # In characters. It bounds memory, and also limits a row that spans lines.
MAX_HEAD_LINES = 1000  # The most lines that are held in memory to detect the format and the header.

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
            full = len(self._head) >= MAX_HEAD_LINES or self.characters > MAX_LINE_LENGTH
            if full or (block := next(self._blocks, None)) is None:
                break
            self._head += block
        return self._head[:MAX_HEAD_LINES]

    def __iter__(self) -> Iterator[Line]:
        return enumerate(chain(self._head, chain.from_iterable(self._blocks)), 1)

    def peek_text(self) -> str:
        """Return the start of the text without consuming it or waiting for a line's end. Call it before reading."""
        return self.peek_more(lambda more: len(more.strip()) >= 2, MAX_LINE_LENGTH)

    def peek_more(self, is_last: Callable[[str], bool], limit: int) -> str:
        """Return the text up to the first piece that `is_last`, or a little past the limit, without consuming it."""
        pieces, length = [], 0
        try:
            for more in self._texts:
                pieces.append(more)
                if (length := length + len(more)) >= limit or is_last(more):
                    break
        except (OSError, ValueError, StopReading) as error:
            self._texts = _raising(error)  # The error is raised again where its line is known.
        self._texts = chain(iter([text := "".join(pieces)]), self._texts)
        return text

    def texts(self) -> Iterator[str]:
        """Yield the text as it arrives, for a format that does not iterate over lines."""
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
                if len(lines[0]) > MAX_LINE_LENGTH:
                    raise ValueError(f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters")
                unfinished = lines.pop()
                done += len(lines)
                self.characters += len(text)
                yield lines
                del lines  # Otherwise this block's lines would stay in memory while the next block is split.
        except StopReading:
            return
        except (OSError, ValueError) as error:
            held_back = newlines.getstate()[1] & 1  # The decoder holds a final CR until it knows whether LF follows.
            raise ReadError(self.file, done + held_back + 1, str(error)) from None
        if unfinished:
            yield [unfinished]


def _raising(error: Exception) -> Iterator[str]:
    yield ""
    raise error
