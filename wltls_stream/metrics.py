"""River metrics for many classes. Their cost depends on the size of a prediction, not on the number of classes."""

import collections
import math
from collections.abc import Hashable, Mapping
from typing import Any

from river.base import MultiLabelClassifier
from river.metrics import base

from ._core.bindings.inputs.inputs import parse_tags
from ._estimator.settings import whole_number

__all__ = ["ClassCoverage", "NDCGAtK", "PrecisionAtK", "TagF1", "TopKAccuracy"]


class TopKAccuracy(base.MultiClassMetric):
    """The share of examples whose class is among the `k` likeliest.

    Give the model a `top_k` of at least `k`, or it builds a dict of every class for each example. Equal
    probabilities rank in the dict's order.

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


class _TagMetric(base.Metric):
    """A ratio of two sums over the examples. `y_true` is anything that the tagger takes as `y`."""

    _fmt = ".2%"

    def __init__(self) -> None:
        self._above = self._below = 0.0  # These are the numerator and the denominator. Pickles store the names.

    def _fraction(self, tags: set[Any], y_pred: Any) -> tuple[float, float]:
        """Return what one example adds to the numerator and to the denominator."""
        raise NotImplementedError

    def update(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        numerator, denominator = self._fraction(set(parse_tags(y_true)), y_pred)
        self._above += w * numerator
        self._below += w * denominator

    def revert(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        self.update(y_true, y_pred, -w)

    def get(self) -> float:
        return self._above / self._below if self._below > 1e-9 else 0.0

    @property
    def requires_labels(self) -> bool:
        return True

    def __add__(self, other: Any) -> base.Metrics:
        if not isinstance(other, _TagMetric) or other.requires_labels != self.requires_labels:
            raise ValueError(f"{type(self).__name__} and {type(other).__name__} need different kinds of prediction")
        return base.Metrics([self, other])

    def works_with(self, model: Any) -> bool:
        return isinstance(model, MultiLabelClassifier)

    @property
    def bigger_is_better(self) -> bool:
        return True


class _RankingMetric(_TagMetric):
    def __init__(self, k: int = 5) -> None:
        super().__init__()
        self.k = whole_number("k", k, 1)

    def _hits(self, tags: set[Any], y_pred: Any) -> list[bool]:
        """Return whether each of the `k` likeliest tags is a true one, best first."""
        if not isinstance(y_pred, Mapping) or any(isinstance(value, bool) for value in y_pred.values()):
            raise TypeError(f"y_pred must be what rank_one or predict_proba_one returns, not {y_pred!r:.80}")
        probabilities = {
            tag: value.get(True, 0.0) if isinstance(value, Mapping) else value for tag, value in y_pred.items()
        }
        return [tag in tags for tag in sorted(probabilities, key=probabilities.__getitem__, reverse=True)[: self.k]]

    @property
    def requires_labels(self) -> bool:
        return False


class PrecisionAtK(_RankingMetric):
    """The share of the `k` likeliest tags that are correct. If fewer are predicted, the missing ones count as wrong.

    Examples
    --------
    >>> metric = PrecisionAtK(k=2)
    >>> metric.update({"a", "c"}, {"a": 0.9, "b": 0.6, "c": 0.2})
    >>> metric
    PrecisionAtK: 50.00%
    """

    def _fraction(self, tags: set[Any], y_pred: Any) -> tuple[float, float]:
        return sum(self._hits(tags, y_pred)) / self.k, 1


class NDCGAtK(_RankingMetric):
    """The normalised discounted cumulative gain of the `k` likeliest tags. An example with no tags scores 0.

    Examples
    --------
    >>> metric = NDCGAtK(k=3)
    >>> metric.update({"a", "c"}, {"a": 0.9, "b": 0.6, "c": 0.2})
    >>> metric
    NDCGAtK: 91.97%
    """

    def _fraction(self, tags: set[Any], y_pred: Any) -> tuple[float, float]:
        gain = sum(1 / math.log2(rank) for rank, hit in enumerate(self._hits(tags, y_pred), 2) if hit)
        return gain and gain / sum(1 / math.log2(2 + rank) for rank in range(min(self.k, len(tags)))), 1


class TagF1(_TagMetric):
    """Micro-averaged F1. Unlike River's averages, it counts a wrong tag that `y_true` does not list as False.

    Examples
    --------
    >>> metric = TagF1()
    >>> metric.update({"a"}, {"a": True, "b": True})
    >>> metric
    TagF1: 66.67%
    """

    def _fraction(self, tags: set[Any], y_pred: Any) -> tuple[float, float]:
        chosen = parse_tags(y_pred)
        return 2 * len(tags.intersection(chosen)), len(tags) + len(chosen)
