"""The metrics of `wltls evaluate`, in memory that grows with the classes and not with the rows."""

from collections import Counter
from typing import Any

from .._estimator.json_output import json_label

TOP_K = 5
CONFIDENCE_BINS = 10
N_THRESHOLDS = 1000  # The steps of the precision curve. More give a smoother plot and a slower summary.
REPORTED_THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
CONFUSIONS_SHOWN = 10
MAX_CONFUSIONS = 200_000  # Past this many pairs the rarer half is dropped, which trades exact counts for memory.
MIN_PROBABILITY = 0.02  # Less likely tags are not counted, since they are so many that they swamp the calibration.


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Delivered:
    """Counts the answers that a model gives at a target precision."""

    def __init__(self, target: float, has_tags: bool) -> None:
        self._target, self._has_tags = target, has_tags
        self._answers = self._right = self._wanted = 0

    def update(self, y: Any, answer: Any) -> None:
        labels, answers = (set(y), answer) if self._has_tags else ({y}, [] if answer is None else [answer])
        self._answers += len(answers)
        self._right += len(labels.intersection(answers))
        self._wanted += len(labels)

    def summary(self) -> dict[str, Any]:
        precision = _share(self._right, self._answers)
        measure, found = ("recall", self._right) if self._has_tags else ("coverage", self._answers)
        return {
            "target": self._target,
            "precision": precision,
            measure: found / self._wanted,
            "answers": self._answers,
            "falls_short": precision is not None and precision < self._target,
        }


class EvalMetrics:
    """Counts a classifier's answers. River's MacroF1 is not used, since it is too slow with thousands of classes."""

    unit = "rows"

    def __init__(self) -> None:
        self.rows: Counter[Any] = Counter()
        self.correct: Counter[Any] = Counter()
        self.rows_by_bin = [0] * CONFIDENCE_BINS
        self.correct_by_bin = [0] * CONFIDENCE_BINS
        self.confidence_by_bin = [0.0] * CONFIDENCE_BINS
        self._predicted: Counter[Any] = Counter()
        self._confusions: Counter[tuple[Any, Any]] = Counter()
        self._in_top = 0
        self._rows_by_step = [0] * N_THRESHOLDS
        self._correct_by_step = [0] * N_THRESHOLDS

    def _count(self, confidence: float, is_right: bool) -> None:
        bin = min(int(confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
        step = min(int(confidence * N_THRESHOLDS), N_THRESHOLDS - 1)
        self._rows_by_step[step] += 1
        self._correct_by_step[step] += is_right
        self.rows_by_bin[bin] += 1
        self.correct_by_bin[bin] += is_right
        self.confidence_by_bin[bin] += confidence

    def update(self, label: Any, ranking: dict[Any, float], is_declined: bool = False) -> None:
        """Count a row. Its label is None if it has no class, and `is_declined` says that the model chose none."""
        predicted, confidence = (None, 0.0) if is_declined else next(iter(ranking.items()))
        if not is_declined:
            self._count(confidence, predicted == label)
        self.rows[label] += 1
        self._predicted[predicted] += 1
        self._in_top += label in ranking or predicted == label
        if predicted == label:
            self.correct[label] += 1
        else:
            self._confusions[label, predicted] += 1
            if len(self._confusions) > MAX_CONFUSIONS:
                self._confusions = Counter(dict(self._confusions.most_common(MAX_CONFUSIONS // 2)))

    def curve(self) -> list[dict[str, float]]:
        """Return the coverage and the precision at each threshold that some answers reach."""
        points, rows, correct, total = [], 0, 0, self.rows.total()
        for step in reversed(range(N_THRESHOLDS)):
            rows, correct = rows + self._rows_by_step[step], correct + self._correct_by_step[step]
            if rows:
                points.append({"threshold": step / N_THRESHOLDS, "coverage": rows / total, "precision": correct / rows})
        return points[::-1]

    def by_class(self) -> list[dict[str, Any]]:
        """Return each class's precision and recall, those with the most false positives and negatives first."""
        counts = [(y, self.rows[y], self._predicted[y], self.correct[y]) for y in self.rows | self._predicted]
        return [
            {
                "label": json_label(label),
                "rows": rows,
                "predicted": predicted,
                "precision": correct / predicted if predicted else None,
                "recall": correct / rows if rows else None,
            }
            for label, rows, predicted, correct in sorted(counts, key=lambda count: 2 * count[3] - count[1] - count[2])
        ]

    @property
    def classes(self) -> list[Any]:
        return [label for label in self.rows if label is not None]

    def _macro_f1(self) -> float | None:
        f1_scores = [2 * self.correct[label] / (self.rows[label] + self._predicted[label]) for label in self.classes]
        return _share(sum(f1_scores), len(f1_scores))

    def _none_summary(self) -> dict[str, Any]:
        if not (self.rows[None] or self._predicted[None]):
            return {}
        return {
            "rows_of_no_class": self.rows[None],
            "none_precision": _share(self.correct[None], self._predicted[None]),
            "none_recall": _share(self.correct[None], self.rows[None]),
        }

    def summary(self) -> dict[str, Any]:
        total = self.rows.total()
        points = [point for point in self.curve() if point["threshold"] in REPORTED_THRESHOLDS]
        return {
            "classes": len(self.classes),
            "accuracy": self.correct.total() / total,
            "top_5_accuracy": self._in_top / total,
            "macro_f1": self._macro_f1(),
            "class_coverage": _share(sum(label is not None for label in self.correct), len(self.classes)),
            **self._none_summary(),
            "precision_against_coverage": points,
            "confusions": [
                {"label": json_label(label), "predicted": json_label(predicted), "rows": rows}
                for (label, predicted), rows in self._confusions.most_common(CONFUSIONS_SHOWN)
            ],
        }


class TagEvalMetrics(EvalMetrics):
    """Counts a tagger's answers. The inherited counters count tags instead of rows."""

    unit = "tags"

    def __init__(self) -> None:
        from ..metrics import NDCGAtK, PrecisionAtK  # River's metrics are slow to import.

        super().__init__()
        self.n_rows = self._exact = 0
        self._metrics: dict[str, Any] = {f"precision_at_{k}": PrecisionAtK(k) for k in (1, 3, 5)}
        self._metrics |= {f"ndcg_at_{k}": NDCGAtK(k) for k in (3, 5)}

    def update_tags(self, tags: list[Any], chosen: list[Any], ranking: dict[Any, float]) -> None:
        self.n_rows += 1
        self._exact += set(chosen) == set(tags)
        self.rows.update(tags)
        self._predicted.update(chosen)
        self.correct.update(set(chosen).intersection(tags))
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
