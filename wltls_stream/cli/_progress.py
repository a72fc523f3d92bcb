"""A progress bar that draws on a terminal and nowhere else."""

import os
import sys
from typing import Any

WITH_A_BAR = "{desc}  [{bar:24}] {percentage:3.0f}%  {unit}"
WITHOUT = "{desc}  {unit}"


class Progress:
    """It can give its line up to a message, and it leaves nothing behind."""

    def __init__(self, title: str | None) -> None:
        self._title = title if sys.stderr is not None and sys.stderr.isatty() else None
        self._bar: Any = None

    def show(self, rows: int, share: float | None) -> None:
        if self._title is None or not sys.stderr.isatty():  # A terminal can hang up.
            return
        if self._bar is None:
            from tqdm import tqdm

            layout = {"bar_format": WITHOUT if share is None else WITH_A_BAR, "ascii": "-#", "leave": False}
            # tqdm draws nothing on a terminal that gives its size as 0.
            layout |= {"ncols": (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1, "nrows": 24}
            self._bar = tqdm(desc=self._title, total=1, initial=share or 0, unit=f"{rows:,} rows", miniters=0, **layout)
        self._bar.unit = f"{rows:,} rows"
        self._bar.update(min(share or 0, 1) - self._bar.n)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
