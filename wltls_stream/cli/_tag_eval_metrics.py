"""The metrics of `wltls evaluate` for a tagger. The inherited counters count tags instead of rows."""

from typing import Any

from ..metrics import NDCGAtK, PrecisionAtK
from ._eval_metrics import REPORTED_THRESHOLDS, EvalMetrics

MIN_PROBABILITY = 0.02  # Less likely tags are not counted, since they are so many that they swamp the calibration.


class TagEvalMetrics(EvalMetrics):
    unit = "tags"

    def __init__(self) -> None:
        super().__init__()
        self.n_rows = self._exact = 0
        self._metrics: dict[str, Any] = {f"precision_at_{k}": PrecisionAtK(k) for k in (1, 3, 5)}
        self._metrics |= {f"ndcg_at_{k}": NDCGAtK(k) for k in (3, 5)}

    def update_tags(self, tags: list[Any], chosen: dict[Any, bool], ranking: dict[Any, float]) -> None:
        self.n_rows += 1
        self._exact += chosen.keys() == set(tags)
        self.rows.update(tags)
        self._predicted.update(chosen.keys())
        self.correct.update(chosen.keys() & tags)
        best = dict(list(ranking.items())[:5])
        for metric in self._metrics.values():
            metric.update(set(tags), best)
        for tag, probability in ranking.items():
            if probability >= MIN_PROBABILITY:
                self._count(probability, tag in tags)

    def curve(self) -> list[dict[str, float]]:
        """Return the classifier's curve, with the recall as its `coverage`."""
        return [point | {"coverage": point["coverage"] * point["precision"]} for point in super().curve()]

    def summary(self) -> dict[str, Any]:
        given, chosen, hits = self.rows.total(), self._predicted.total(), self.correct.total()
        points = [point for point in self.curve() if point["threshold"] in (0.1, 0.2, *REPORTED_THRESHOLDS[1:])]
        return {
            "classes": len(self.rows),
            **{name: metric.get() for name, metric in self._metrics.items()},
            "precision": hits / chosen if chosen else None,
            "recall": hits / given,
            "micro_f1": 2 * hits / (given + chosen),
            "macro_f1": self._macro_f1(),
            "exact_match": self._exact / self.n_rows,
            "precision_against_recall": [
                {"threshold": point["threshold"], "recall": point["coverage"], "precision": point["precision"]}
                for point in points
            ],
        }
