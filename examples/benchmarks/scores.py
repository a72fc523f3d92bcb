"""How predictions are scored. All figures are in percent."""

import numpy as np
from sklearn.metrics import f1_score

FREQUENCY_BANDS = {"1-2": (1, 2), "3-10": (3, 10), "11-100": (11, 100), "over 100": (101, np.inf)}


def quality(corpus, answers) -> dict:
    truth, answers = corpus.y_test, np.asarray(answers, int)
    right = answers == truth
    frequency = np.bincount(corpus.y, minlength=truth.max() + 1)[truth]
    bands = {name: (least <= frequency) & (frequency <= most) for name, (least, most) in FREQUENCY_BANDS.items()}
    return {
        "accuracy": 100 * right.mean(),
        "macro_f1": 100 * f1_score(truth, answers, average="macro", labels=np.unique(truth)),
        "coverage": 100 * len(set(truth[right])) / len(set(truth)),
        "by_frequency": {name: 100 * right[rows].mean() for name, rows in bands.items() if rows.any()},
    }


def accuracy(model, X, y) -> float:
    return 100 * float(np.mean(model.predict_many(X) == y))


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error over 15 equal bins."""
    bins = np.minimum(15 * confidence, 14).astype(int)
    return 100 * abs(np.bincount(bins, confidence) - np.bincount(bins, right)).sum() / len(right)
