"""Whether a stream looks sorted by label."""

import collections
from typing import Any


class SortednessCheck:
    """Counts how often the label changes from one row to the next."""

    def __init__(self) -> None:
        self._rows, self._changes = collections.defaultdict[Any, int](int), -1
        self._latest: Any = self

    def add(self, label: Any) -> None:
        self._rows[label] += 1
        self._changes += label != self._latest
        self._latest = label

    @property
    def looks_sorted(self) -> bool:
        n = sum(self._rows.values())
        by_chance = n - sum(count * count for count in self._rows.values()) / max(n, 1)
        return by_chance >= 12 and self._changes <= by_chance / 2
