"""A real set of over a hundred thousand classes, from raw text. Each contestant runs in a new process, on Linux."""

import tempfile
import time
from pathlib import Path

import accuracy
import corpora
import footprint
import numpy as np
import raw_input
import vowpal
from napkinxc.models import PLT

from wltls_stream import WLTLSClassifier

RATES = (0.5, 2, 8, 32)
TEST_ROWS = 5000  # A peer can take many milliseconds to answer one.


def measured(learn, predict, n_rows: int, y_test) -> dict[str, float]:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = footprint.resident_bytes(), time.process_time()
    learn()
    middle = time.process_time()
    answers = predict()
    return {
        "accuracy": raw_input.percent_right(answers, y_test),
        "learning": 1e6 * (middle - start) / n_rows,
        "predicting": 1e6 * (time.process_time() - middle) / len(y_test),
        "mib": (footprint.resident_bytes("VmHWM") - before) / 2**20,
    }


def ours(columns: str, train, test) -> dict[str, float]:
    model = WLTLSClassifier(columns=columns, seed=0)
    return measured(lambda: model.learn_many(*train), lambda: model.predict_many(test[0]), len(train[1]), test[1])


def vowpal_wabbit(corpus, rate: float, mode: str, bits: int) -> dict[str, float]:
    lines, asked = vowpal.labelled(mode, vowpal.feature_lines(corpus.X), corpus.y), vowpal.feature_lines(corpus.X_test)
    learners = []

    def learn():
        learners.append(vowpal.Learner(mode, max(corpus.y.max(), corpus.y_test.max()) + 1, bits, rate))
        for line in lines:
            learners[0].workspace.learn(line)

    return measured(learn, lambda: learners[0].predict(asked), len(lines), corpus.y_test)


def tuned_vowpal_wabbit(corpus, mode: str, bits: int) -> dict[str, float]:
    trial = accuracy.trial_of(corpus, accuracy.TRIAL_ROWS // 2)
    rate = max(RATES, key=lambda rate: vowpal_wabbit(trial, rate, mode, min(bits, 22))["accuracy"])
    return footprint.in_new_process(vowpal_wabbit, corpus, rate, mode, bits)


def napkin(corpus, C: float) -> dict[str, float]:
    """Its time to predict includes loading the model, which it has written to disk."""
    X, X_test, y = corpus.X.astype(np.float32), corpus.X_test.astype(np.float32), [[n] for n in corpus.y.tolist()]
    with tempfile.TemporaryDirectory() as folder:
        peer = PLT(folder, threads=1, seed=1, liblinear_c=C)
        return measured(
            lambda: peer.fit(X, y), lambda: [best[0] for best in peer.predict(X_test, top_k=1)], len(y), corpus.y_test
        )


def run(name: str, options) -> dict:
    """CPU microseconds a row, and the process's peak growth. The peers get n-grams that were made beforehand."""
    train, test = (raw_input.rows_of(options, name, part) for part in corpora.PARTS)
    test = [part[:TEST_ROWS] for part in test]
    figures = {columns: footprint.in_new_process(ours, columns, train, test) for columns in ("auto", "words")}
    features, numbers = raw_input.n_grams(), {label: n for n, label in enumerate(dict.fromkeys(train[1] + test[1]))}
    y, y_test = (np.array([numbers[label] for label in part[1]]) for part in (train, test))
    corpus = corpora.Corpus(name, features.fit_transform(train[0]).tocsr(), y, features.transform(test[0]), y_test)
    figures |= {mode: tuned_vowpal_wabbit(corpus, mode, options.bits) for mode in ("VW log_multi", "VW plt")}
    C = accuracy.best_constant(corpus, accuracy.napkin, accuracy.NAPKIN_COSTS)
    return figures | {"napkinXC PLT": footprint.in_new_process(napkin, corpus, C)}
