"""The comparison in the mRb slides (Joshi et al., 2015): joint features against one-vs-rest, as classes are added.

Our reranker is not their model. It learns online, and its pair features differ from their ten.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import corpora
import numpy as np
import scores
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from wltls_stream import WLTLSClassifier

SHARES_OF_CLASSES = (0.05, 0.125, 0.25, 0.5)


def compare_on_all_classes(data: Path, name: str, seeds: Sequence[int]) -> Iterator[dict[str, Any]]:
    corpus = corpora.load(data, name)
    yield one_vs_rest(corpus)  # Its problem is convex, so the order of the examples does not matter.
    for seed in seeds:
        yield from rerankers(corpus, seed)


def compare_on_samples(data: Path, name: str, seeds: Sequence[int]) -> Iterator[dict[str, Any]]:
    counts = corpora.load(data, name, counts=True)
    for share in SHARES_OF_CLASSES:
        for seed in seeds:
            sample = sample_of_classes(counts, round(share * counts.n_classes), seed)
            yield one_vs_rest(sample) | {"seed": seed}
            yield from rerankers(sample, seed)
    yield from compare_on_all_classes(data, name, seeds)


def sample_of_classes(counts: corpora.Corpus, n_classes: int, seed: int) -> corpora.Corpus:
    """The examples of some random classes, as a set of its own, with its own vocabulary and tf-idf."""
    chosen = np.sort(np.random.default_rng(seed).choice(counts.n_classes, n_classes, replace=False))
    train, test = np.isin(counts.y, chosen), np.isin(counts.y_test, chosen)
    vocabulary = np.unique(counts.X[train].indices)
    X, X_test = counts.X[train][:, vocabulary], counts.X_test[test][:, vocabulary]
    weigher = TfidfTransformer(sublinear_tf=True).fit(X)
    y, y_test = np.searchsorted(chosen, counts.y[train]), np.searchsorted(chosen, counts.y_test[test])
    return corpora.Corpus(counts.name, weigher.transform(X), y, weigher.transform(X_test), y_test)


def rerankers(corpus: corpora.Corpus, seed: int) -> Iterator[dict[str, Any]]:
    """One shuffled pass with every class on the shortlist, and one with the default shortlist."""
    order = np.random.default_rng(seed).permutation(len(corpus.y))
    models = {"rerank all": WLTLSClassifier(rerank=corpus.n_classes, seed=seed), "default": WLTLSClassifier(seed=seed)}
    for method, model in models.items():
        model.learn_many(corpus.X[order], corpus.y[order])
        yield scored(method, corpus, model.predict_many(corpus.X_test)) | {"seed": seed}


def one_vs_rest(corpus: corpora.Corpus) -> dict[str, Any]:
    return scored("one-vs-rest", corpus, LinearSVC(random_state=0).fit(corpus.X, corpus.y).predict(corpus.X_test))


def scored(method: str, corpus: corpora.Corpus, answers: np.ndarray) -> dict[str, Any]:
    return {"method": method, "classes": corpus.n_classes, **scores.quality(corpus, answers)}
