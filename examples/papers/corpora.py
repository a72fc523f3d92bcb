"""The benchmarks' sets as the papers have them: a sparse matrix and an array of labels for each part."""

import dataclasses
import functools
from pathlib import Path

import numpy as np
import sets
from scipy import sparse


@dataclasses.dataclass
class Corpus:
    """Labels are numbered from 0, and those that occur only in the test part come last."""

    name: str
    X: sparse.csr_matrix
    y: np.ndarray
    X_test: sparse.csr_matrix
    y_test: np.ndarray

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1


@functools.lru_cache(maxsize=2)
def load(folder: Path, name: str, counts: bool = False) -> Corpus:
    """Rows are sublinear tf-idf that was fitted on the training part, or raw counts."""
    train, test = sets.as_counts(*sets.read(folder, name))
    if not counts:
        train, test = sets.as_tf_idf(train, test)
    known = sorted(set(train.y))
    numbers = {label: number for number, label in enumerate(known + sorted(set(test.y) - set(known)))}
    y, y_test = (np.array([numbers[label] for label in rows.y]) for rows in (train, test))
    return Corpus(name, train.X.tocsr(), y, test.X.tocsr(), y_test)
