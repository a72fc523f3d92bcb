"""River metrics for many classes. Neither does any work for a class that the prediction does not name."""

from __future__ import annotations

import collections
from collections.abc import Hashable, Mapping
from typing import Any

from river.metrics import base

from ._estimator.settings import whole_number

__all__ = ["ClassCoverage", "TopKAccuracy"]


class TopKAccuracy(base.MultiClassMetric):
    """The share of examples whose class is among the `k` likeliest.

    Give the model a `top_k` of at least `k`, or it builds a dict of every class for each example. Equal
    probabilities rank in the dict's order.

    Parameters
    ----------
    k
        How many classes count.

    Examples
    --------
    >>> metric = TopKAccuracy(k=2)
    >>> metric.update("b", {"a": 0.5, "b": 0.3, "c": 0.2})
    >>> metric.update("c", {"a": 0.5, "b": 0.3, "c": 0.2})
    >>> metric
    TopKAccuracy: 50.00%
    """

    def __init__(self, k: int = 5) -> None:
        self.k = whole_number("k", k, 1)
        self._right = self._total = 0.0

    def update(self, y_true: Hashable, y_pred: Mapping[Any, float], w: float = 1.0) -> None:
        if not isinstance(y_pred, Mapping):
            raise TypeError(f"y_pred must be a dict of probabilities, not {y_pred!r:.80}")
        best = y_pred if len(y_pred) <= self.k else sorted(y_pred, key=y_pred.__getitem__, reverse=True)[: self.k]
        self._right += w * (y_true in best)
        self._total += w

    def revert(self, y_true: Hashable, y_pred: Mapping[Any, float], w: float = 1.0) -> None:
        self.update(y_true, y_pred, -w)

    def get(self) -> float:
        return self._right / self._total if self._total > 0 else 0.0

    @property
    def requires_labels(self) -> bool:
        return False


class ClassCoverage(base.MultiClassMetric):
    """The share of the true classes so far that were predicted correctly at least once.

    Examples
    --------
    >>> metric = ClassCoverage()
    >>> for y_true, y_pred in [("a", "a"), ("a", "b"), ("b", "a")]:
    ...     metric.update(y_true, y_pred)
    >>> metric
    ClassCoverage: 50.00%

    References
    ----------
    [^1]: Joshi, Amini, Partalas, Ralaivola, Usunier and Gaussier. Multi-class to binary reduction of large-scale
        classification problems. BigTargets workshop, ECML 2015.
    """

    def __init__(self) -> None:
        self._seen: collections.Counter[Hashable] = collections.Counter()
        self._covered: collections.Counter[Hashable] = collections.Counter()

    def _count(self, y_true: Hashable, y_pred: Hashable, step: int) -> None:
        for counts in (self._seen, self._covered) if y_true == y_pred else (self._seen,):
            counts[y_true] += step
            if counts[y_true] <= 0:
                del counts[y_true]

    def update(self, y_true: Hashable, y_pred: Hashable, w: float = 1.0) -> None:
        self._count(y_true, y_pred, int(w > 0))

    def revert(self, y_true: Hashable, y_pred: Hashable, w: float = 1.0) -> None:
        self._count(y_true, y_pred, -int(w > 0))

    def get(self) -> float:
        return len(self._covered) / len(self._seen) if self._seen else 0.0
