"""Tallies of a model's answers, in memory that depends on the classes and not on the rows."""

from collections import Counter
from typing import Any

from ._output import json_label

TOP_K = 5
CONFIDENCE_BINS = 10
WORST_CONFUSIONS = 10
MAX_CONFUSIONS = 200_000


class Scores:
    """River's MacroF1 is not used: its matrix of classes by classes is too slow to sum when there are thousands."""

    def __init__(self) -> None:
        self.rows: Counter[Any] = Counter()
        self.correct: Counter[Any] = Counter()
        self.rows_by_bin = [0] * CONFIDENCE_BINS
        self.correct_by_bin = [0] * CONFIDENCE_BINS
        self.confidence_by_bin = [0.0] * CONFIDENCE_BINS
        self._predicted: Counter[Any] = Counter()
        self._confusions: Counter[tuple[Any, Any]] = Counter()
        self._in_top = 0

    def update(self, label: Any, ranking: dict[Any, float]) -> None:
        predicted, confidence = next(iter(ranking.items()))
        bin = min(int(confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
        self.rows[label] += 1
        self.rows_by_bin[bin] += 1
        self.confidence_by_bin[bin] += confidence
        self._predicted[predicted] += 1
        self._in_top += label in ranking
        if predicted == label:
            self.correct[label] += 1
            self.correct_by_bin[bin] += 1
        else:
            self._confusions[label, predicted] += 1
            if len(self._confusions) > MAX_CONFUSIONS:
                self._confusions = Counter(dict(self._confusions.most_common(MAX_CONFUSIONS // 2)))

    def summary(self) -> dict[str, Any]:
        total = self.rows.total()
        f1_scores = [2 * self.correct[label] / (rows + self._predicted[label]) for label, rows in self.rows.items()]
        return {
            "classes": len(self.rows),
            "accuracy": self.correct.total() / total,
            "top_5_accuracy": self._in_top / total,
            "macro_f1": sum(f1_scores) / len(f1_scores),
            "class_coverage": len(self.correct) / len(self.rows),
            "confusions": [
                {"label": json_label(label), "predicted": json_label(predicted), "rows": rows}
                for (label, predicted), rows in self._confusions.most_common(WORST_CONFUSIONS)
            ],
        }
