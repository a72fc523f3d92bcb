"""How predictions are scored. All figures are in percent."""

import numpy as np
from corpora import Corpus
from scipy import sparse
from sklearn.metrics import f1_score

from wltls_stream import WLTLSClassifier


def quality(corpus: Corpus, answers: np.ndarray) -> dict[str, float]:
    truth, answers = corpus.y_test, np.asarray(answers, int)
    right = answers == truth
    return {
        "accuracy": 100 * right.mean(),
        "macro_f1": 100 * f1_score(truth, answers, average="macro", labels=np.unique(truth)),
        "coverage": 100 * len(set(truth[right])) / len(set(truth)),
    }


def accuracy(model: WLTLSClassifier, X: sparse.csr_matrix, y: np.ndarray) -> float:
    return 100 * float(np.mean(model.predict_many(X) == y))
