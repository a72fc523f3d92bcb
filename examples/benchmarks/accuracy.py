"""One pass over the training part and then the test part, beside online and batch peers."""

import tempfile
import time
import warnings

import corpora
import numpy as np
import scores
import vowpal
from napkinxc.models import PLT
from river import linear_model, naive_bayes
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from speed import OURS

from wltls_stream import WLTLSClassifier

TRIAL_ROWS = 20_000
TRIAL_VALUES = 600_000  # Non-zero ones, or a set of long rows would take hours.
NAPKIN_COSTS = (1, 4, 16, 64, 256)
LINEAR_COSTS = (0.1, 0.3, 1, 3, 10)
MOST_LINEAR_WEIGHTS = 2e8  # Past this, one linear model a class takes gigabytes and many minutes.
RIVER_SECONDS = 30


def ours(corpus, **parameters) -> dict:
    model = WLTLSClassifier(seed=0, **parameters)
    model.learn_many(corpus.X, corpus.y)
    answers, confidence = (column[:, 0] for column in model.predict_proba_many(corpus.X_test, top_k=1))
    error = scores.calibration_error(confidence, answers == corpus.y_test)
    return scores.quality(corpus, answers) | {"calibration_error": error}


def vowpal_wabbit(corpus, mode: str, bits: int) -> dict:
    """Its learning rate is the best of several, chosen on the start of the training part."""
    lines = vowpal.feature_lines(corpus.X)
    n = min(len(lines) * 4 // 5, TRIAL_ROWS // (4 if corpus.is_embedding else 1))

    def answers(rate, n_learned, asked):
        learner = vowpal.Learner(mode, corpus.n_classes, bits, rate)
        for line in vowpal.labelled(mode, lines[:n_learned], corpus.y[:n_learned]):
            learner.workspace.learn(line)
        found = learner.predict(asked)
        learner.workspace.finish()
        return found

    trial = slice(n, n + n // 4)
    rates = [0.05, 0.15, 0.5, 2] if corpus.is_embedding else [0.5, 2, 8]
    rate = max(rates, key=lambda rate: np.mean(answers(rate, n, lines[trial]) == corpus.y[trial]))
    return scores.quality(corpus, answers(rate, len(lines), vowpal.feature_lines(corpus.X_test))) | {"rate": rate}


def trial_of(corpus, most_rows: int) -> corpora.Corpus:
    """The training rows of some classes, with the last fifth as a test part. A class has about its usual rows."""
    rows = np.flatnonzero(corpus.y % -(-len(corpus.y) // most_rows) == 0)
    X, y, n = corpus.X[rows], np.unique(corpus.y[rows], return_inverse=True)[1], len(rows) * 4 // 5
    return corpora.Corpus(corpus.name, X[:n], y[:n], X[n:], y[n:])


def best_constant(corpus, fit_and_predict, choices) -> float:
    trial = trial_of(corpus, min(TRIAL_ROWS, TRIAL_VALUES * len(corpus.y) // corpus.X.nnz))
    return max(choices, key=lambda choice: np.mean(fit_and_predict(trial, choice) == trial.y_test))


def batch_peer(corpus, fit_and_predict, choices) -> dict:
    constant = best_constant(corpus, fit_and_predict, choices)
    start = time.process_time()
    answers = fit_and_predict(corpus, constant)
    microseconds = 1e6 * (time.process_time() - start) / len(corpus.y)
    return scores.quality(corpus, answers) | {"microseconds": microseconds, "constant": constant}


def napkin(corpus, C: float) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        peer = PLT(folder, threads=1, seed=1, liblinear_c=C)
        peer.fit(corpus.X.astype(np.float32), [[label] for label in corpus.y.tolist()])
        return [best[0] for best in peer.predict(corpus.X_test.astype(np.float32), top_k=1)]


def linear(corpus, C: float) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of convergence, and of rare classes.
        if corpus.is_embedding:
            return LogisticRegression(C=30 * C).fit(corpus.X.toarray(), corpus.y).predict(corpus.X_test.toarray())
        return LinearSVC(C=C, random_state=0).fit(corpus.X, corpus.y).predict(corpus.X_test)


def river_peer(corpus, model) -> dict | None:
    """Return None as soon as it is clear that the model would not finish in time."""
    X, n_rows = corpus.X, len(corpus.y) + len(corpus.y_test)
    start = time.process_time()
    for first in range(0, len(corpus.y), 50):
        for x, y in zip(corpora.dicts(X[first : first + 50]), corpus.y[first : first + 50].tolist(), strict=True):
            model.learn_one(x, y)
        spent = time.process_time() - start
        if spent > 1 and spent / (first + 50) * n_rows > RIVER_SECONDS:
            return None
    answers, learned = [], time.process_time()
    for first in range(0, len(corpus.y_test), 10):
        answers += [model.predict_one(x) for x in corpora.dicts(corpus.X_test[first : first + 10])]
        spent = time.process_time() - learned
        if spent > 1 and spent / len(answers) * len(corpus.y_test) > RIVER_SECONDS:
            return None
    seconds = (learned - start) / len(corpus.y) + spent / len(answers)
    return scores.quality(corpus, answers) | {"microseconds": 1e6 * seconds}


def of_ours(corpus, options) -> dict:
    return {name: ours(corpus, **parameters) for name, parameters in OURS.items()}


def of_vowpal_wabbit(corpus, options) -> dict:
    return {mode: vowpal_wabbit(corpus, mode, options.bits) for mode in vowpal.MODES}


def of_river(corpus, options) -> dict:
    figures = {"River SoftmaxRegression": river_peer(corpus, linear_model.SoftmaxRegression())}
    if not corpus.is_embedding:
        figures["River MultinomialNB"] = river_peer(corpus, naive_bayes.MultinomialNB())
    return figures


def of_batch_peers(corpus, options) -> dict:
    figures = {"napkinXC PLT": batch_peer(corpus, napkin, NAPKIN_COSTS)}
    if corpus.n_classes * corpus.X.shape[1] <= MOST_LINEAR_WEIGHTS:
        figures["linear"] = batch_peer(corpus, linear, LINEAR_COSTS)
    return figures


def on_hard_streams(corpus, options) -> dict:
    """Raw counts with `idf=True`, and streams that come twice, with repeats, or one or five labels at a time."""
    rows, figures = np.arange(len(corpus.y)), {}
    earlier = ((rows + 1) ** np.random.default_rng(0).random(len(rows))).astype(int) - 1
    orders = {"twice": np.tile(rows, 2), "with repeats": np.column_stack([rows, earlier]).ravel()}
    orders |= {f"{n} at a time": np.argsort(corpus.y // n, kind="stable") for n in (1, 5)}
    for name, order in orders.items():
        reordered = corpora.Corpus(corpus.name, corpus.X[order], corpus.y[order], corpus.X_test, corpus.y_test)
        figures[name] = ours(reordered)
    if not corpus.is_embedding:
        figures["counts"] = ours(corpora.load(options.data, corpus.name, counts=True), idf=True)
    return figures
