"""Detects a stream that is sorted by label."""

import collections
from typing import Any

MIN_EXPECTED_CHANGES = 12  # With fewer, a shuffled stream would too often look sorted by accident.


class SortednessCheck:
    """Counts how often the label changes from one row to the next."""

    def __init__(self) -> None:
        self._counts, self._changes = collections.defaultdict[Any, int](int), -1
        self._previous: Any = object()

    def add(self, label: Any) -> None:
        self._counts[label] += 1
        self._changes += label != self._previous
        self._previous = label

    @property
    def looks_sorted(self) -> bool:
        """Whether the label changed at most half as often as it would in a random order."""
        n = sum(self._counts.values())
        expected_changes = n - sum(count * count for count in self._counts.values()) / max(n, 1)
        return expected_changes >= MIN_EXPECTED_CHANGES and self._changes <= expected_changes / 2
