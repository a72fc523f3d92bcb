"""A set's rows in the forms that the peers and River take. None of this is ever timed."""

import datetime
import functools
import itertools
import math
import re
from typing import Any

import numpy as np
from scipy import sparse
from sets import Task
from sklearn.feature_extraction.text import TfidfVectorizer

Matrices = tuple[Any, Any]  # Those of the training part and of the test part.


def words_of(x: str | dict[str, Any]) -> str:
    text = x if isinstance(x, str) else " ".join(value for value in x.values() if isinstance(value, str))
    return " ".join(re.findall(r"\w+", text.lower()))


def values_of(x: str | dict[str, Any]) -> list[str]:
    """Give a record one token for each value: a whole string, a number's bin, or a date's month and weekday."""
    tokens = []
    for name, value in x.items() if isinstance(x, dict) else ():
        if isinstance(value, datetime.date):
            tokens += [f"{name}_month_{value.month}", f"{name}_weekday_{value.weekday()}"]
        elif isinstance(value, float):
            tokens.append(f"{name}_{value < 0}_{round(2 * math.log2(1 + abs(value)))}")
        else:
            tokens.append(f"{name}_{words_of(value).replace(' ', '_')}")
    return tokens


def matrices(task: Task, n_grams: bool = True) -> Matrices:
    """Texts and records become the tf-idf of words and whole values, and of word pairs and character 4-grams."""
    if not task.is_raw:
        return task.train.X.astype(np.float32), task.test.X.astype(np.float32)
    tf_idf = functools.partial(TfidfVectorizer, sublinear_tf=True, dtype=np.float32)
    vectorizers = [tf_idf(preprocessor=words_of, token_pattern=r"\w+", ngram_range=(1, 2 if n_grams else 1))]
    if n_grams:
        vectorizers.append(tf_idf(preprocessor=words_of, analyzer="char_wb", ngram_range=(4, 4)))
    if task.kind == "records":
        vectorizers.append(tf_idf(analyzer=values_of))
    train = sparse.hstack([vectorizer.fit_transform(task.train.X) for vectorizer in vectorizers], "csr")
    return train, sparse.hstack([vectorizer.transform(task.test.X) for vectorizer in vectorizers], "csr")


def n_values(X: Any) -> int:
    """Count the values of a matrix that a learner has to read."""
    return X.nnz if sparse.issparse(X) else X.size


def dicts(X: sparse.csr_matrix) -> list[dict[str, float]]:
    """Return the rows as River gives them, which is with text keys."""
    names = np.array([f"f{column}" for column in range(X.shape[1])], object)
    keys, values = names[X.indices].tolist(), X.data.tolist()
    return [dict(zip(keys[a:b], values[a:b], strict=True)) for a, b in itertools.pairwise(X.indptr.tolist())]


def vowpal_lines(X: Any) -> list[str]:
    X = sparse.csr_matrix(X)
    cells = [f"{column}:{value:.5g}" for column, value in zip(X.indices.tolist(), X.data.tolist(), strict=True)]
    return ["| " + " ".join(cells[a:b]) for a, b in itertools.pairwise(X.indptr.tolist())]
