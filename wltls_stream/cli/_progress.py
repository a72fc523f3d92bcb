"""A progress bar that draws on a terminal and nowhere else."""

import os
import sys
from typing import Any

FORMAT_WITH_BAR = "{desc}  [{bar:24}] {percentage:3.0f}%  {unit}"
FORMAT_WITHOUT_BAR = "{desc}  {unit}"


class Progress:
    """Call `clear` before printing a message. The next `update` draws the bar again."""

    def __init__(self, title: str | None) -> None:
        self._title = title if sys.stderr is not None and sys.stderr.isatty() else None
        self._bar: Any = None

    def update(self, rows: int, share: float | None) -> None:
        if self._title is None or not sys.stderr.isatty():  # A terminal can hang up.
            return
        if self._bar is None:
            from tqdm import tqdm

            bar_format = FORMAT_WITHOUT_BAR if share is None else FORMAT_WITH_BAR
            layout = {"bar_format": bar_format, "ascii": "-#", "leave": False}
            # tqdm draws nothing on a terminal that gives its size as 0.
            layout |= {"ncols": (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1, "nrows": 24}
            self._bar = tqdm(desc=self._title, total=1, initial=share or 0, unit=f"{rows:,} rows", miniters=0, **layout)
        self._bar.unit = f"{rows:,} rows"
        self._bar.update(min(share or 0, 1) - self._bar.n)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
