"""A progress bar that draws on a terminal and nowhere else."""

import os
import sys
import time

SECONDS_BETWEEN_DRAWINGS = 0.1
BAR_SIZE = 24


class Progress:
    """Unlike click's bar, it can give its line up to a message, and it leaves nothing behind."""

    def __init__(self, title: str | None) -> None:
        self._title = title if sys.stderr is not None and sys.stderr.isatty() else None
        self._drawn = 0
        self._next_drawing = 0.0

    def show(self, rows: int, share: float | None) -> None:
        if self._title is None or time.monotonic() < self._next_drawing:
            return
        self._next_drawing = time.monotonic() + SECONDS_BETWEEN_DRAWINGS
        line = f"{self._title}  {rows:,} rows"
        if share is not None:
            line = f"{self._title}  [{'#' * int(share * BAR_SIZE):-<{BAR_SIZE}}] {share:4.0%}  {rows:,} rows"
        # A line that wraps cannot be drawn over.
        line = line.ljust(self._drawn)[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        print("\r" + line, end="", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def clear(self) -> None:
        if self._drawn:
            print("\r" + " " * (self._drawn + 2) + "\r", end="", file=sys.stderr, flush=True)  # 2 for an echoed ^C
            self._drawn = 0
