"""Microseconds an example beside Vowpal Wabbit and napkinXC. Each side's input is built beforehand."""

import collections
import tempfile
from pathlib import Path

import corpora
import numpy as np
import timing
import vowpal
from napkinxc.models import PLT

from wltls_stream import WLTLSClassifier

MOST_ROWS = 50_000
MOST_VALUES = 4_000_000
TURN = 4000  # Rows that one contestant learns before the next has its turn.
OURS = {"wltls": {}, "wltls rerank=0": {"rerank": 0}}


def first_rows(corpus):
    """VW is told the number of classes in these rows, so number them without gaps."""
    n = min(MOST_ROWS, np.searchsorted(corpus.X.indptr, MOST_VALUES))
    return corpus.X[:n], np.unique(corpus.y[:n], return_inverse=True)[1]


def single(corpus, options) -> dict[str, float]:
    """`predict_one` then `learn_one`. In the "changed" runs the two get different values, as after `TFIDF`."""
    X, y = first_rows(corpus)
    rows, lines, labels = corpora.dicts(X), vowpal.feature_lines(X), y.tolist()
    changed = corpora.dicts(X * 1.001)

    def one_round():
        times = collections.Counter()
        peers = [vowpal.Learner(mode, y.max() + 1, options.bits) for mode in vowpal.MODES]
        models = {name + case: WLTLSClassifier(seed=0, **OURS[name]) for name in OURS for case in ("", " changed")}
        for start in range(0, len(y), TURN):
            part = slice(start, start + TURN)
            for peer in peers:
                times[peer.mode] += peer.test_then_train(lines[part], labels[part])
            for name, model in models.items():
                shown = changed if name.endswith("changed") else rows
                times[name] += timing.test_then_train(model, shown[part], rows[part], labels[part])
        for peer in peers:
            peer.workspace.finish()
        return {name: 1e6 * total / len(y) for name, total in times.items()}

    return timing.medians(one_round, options.repeats)


def batch_learning(corpus, options) -> dict[str, float]:
    X, y = first_rows(corpus)
    arguments = vowpal.arguments("VW log_multi", y.max() + 1, options.bits)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        vowpal.write_cache(arguments, vowpal.labelled("VW log_multi", vowpal.feature_lines(X), y), cache)
        return timing.medians(
            lambda: {
                "VW log_multi": 1e6 * vowpal.seconds_from_cache(arguments, cache) / len(y),
                "wltls rerank=0": 1e6 * timing.seconds(WLTLSClassifier(seed=0, rerank=0).learn_many, X, y) / len(y),
            },
            options.repeats,
        )


def batch_prediction(corpus, options) -> dict[str, float]:
    X, y = first_rows(corpus)
    test = corpus.X_test[
        np.arange(min(options.scaled(100_000), MOST_VALUES * len(y) // X.nnz)) % corpus.X_test.shape[0]
    ]
    few = test[:3000]
    single_precision = few.astype(np.float32)
    models = {name: WLTLSClassifier(seed=0, **OURS[name]) for name in OURS}
    for model in models.values():
        model.learn_many(X, y)
    with tempfile.TemporaryDirectory() as folder:
        PLT(folder, threads=2).fit(X.astype(np.float32), [[label] for label in y.tolist()])
        peer = PLT(folder, threads=1)
        peer.predict_proba(single_precision[:1], top_k=5)  # Loads the model.

        def one_round():
            times = {name: timing.seconds(model.predict_proba_many, few, top_k=5) for name, model in models.items()}
            times["napkinXC PLT"] = timing.seconds(peer.predict_proba, single_precision, top_k=5)
            threads = {
                "one thread": timing.seconds(models["wltls"].predict_many, test),
                "two threads": timing.seconds(models["wltls"].predict_many, test, threads=2),
            }
            figures = {name: 1e6 * total / few.shape[0] for name, total in times.items()}
            return figures | {name: 1e6 * total / test.shape[0] for name, total in threads.items()}

        return timing.medians(one_round, options.repeats)
