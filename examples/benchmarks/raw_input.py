"""Raw text and records, beside fastText, a LinearSVC on word and character n-grams, and Vowpal Wabbit."""

import collections
import csv
import datetime
import gzip
import re
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import footprint
import numpy as np
import pandas as pd
import timing
import vowpalwabbit
from river import feature_extraction
from sklearn import compose, pipeline, preprocessing
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from wltls_stream import WLTLSClassifier

MOST_TEST_ROWS = 20_000
MOST_TIMED_ROWS = 50_000
MOST_LINEAR_CLASSES = 1500  # Past this, one linear model a class takes gigabytes, and a full softmax hours.
TURN = 2000


def rows_of(options, name: str, part: str) -> tuple[list, list[str]]:
    """The texts of a `label<TAB>text` file, or the records of a CSV file with a `date` and an `amount`."""
    is_text = (options.data / name / f"{part}.tsv.gz").exists()
    with gzip.open(options.data / name / f"{part}.{'tsv' if is_text else 'csv'}.gz", "rt", newline="") as lines:
        rows = list(csv.DictReader(lines, **{"delimiter": "\t", "quoting": csv.QUOTE_NONE} if is_text else {}))
    rows = rows[: MOST_TEST_ROWS if part == "test" and is_text else None]
    y = [row.pop("labels" if "labels" in row else "label") for row in rows]
    if is_text:
        return [row["text"] for row in rows], y
    return [row | {"amount": float(row["amount"]), "date": datetime.date.fromisoformat(row["date"])} for row in rows], y


def mistyped(text: str) -> str:
    """The longest word loses its middle letter."""
    word = max(text.split() or [""], key=len)
    return text.replace(word, word[: len(word) // 2] + word[len(word) // 2 + 1 :], 1)


def plain_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def percent_right(answers, y) -> float:
    return 100 * statistics.fmean(answer == label for answer, label in zip(answers, y, strict=True))


def tuned(fit, choices, X, y):
    """Fit with the choice that does best on the last fifth of the training part."""
    n = len(y) * 4 // 5
    return fit(max(choices, key=lambda choice: percent_right(fit(choice, X[:n], y[:n])(X[n:]), y[n:])), X, y)


def n_grams():
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", sublinear_tf=True)
    return pipeline.make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True))


def fit_linear(C: float, X, y):
    features = n_grams()
    if not isinstance(X[0], str):
        binned = preprocessing.KBinsDiscretizer(32, quantile_method="averaged_inverted_cdf")
        one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore"), [name for name in X[0] if name != "amount"]
        columns = compose.make_column_transformer(one_hot, (binned, ["amount"]), (features, "merchant"))
        features = pipeline.make_pipeline(preprocessing.FunctionTransformer(pd.DataFrame), columns)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return pipeline.make_pipeline(features, LinearSVC(C=C, random_state=0)).fit(X, y).predict


def fasttext_figures(train, test) -> dict:
    """25 passes with word pairs and 4-grams. It runs in a new process: in a used one, training can end in NaN."""
    import fasttext

    def fit(rate, X, y):
        with tempfile.TemporaryDirectory() as scratch:
            lines = (f"__label__{label} {plain_words(x)}\n" for x, label in zip(X, y, strict=True))
            Path(scratch, "rows").write_text("".join(lines), encoding="utf-8")
            loss = "softmax" if len(set(y)) <= MOST_LINEAR_CLASSES else "hs"
            settings = {"epoch": 25, "wordNgrams": 2, "minn": 4, "maxn": 4, "thread": 1, "verbose": 0}
            model = fasttext.train_supervised(str(Path(scratch, "rows")), lr=rate, loss=loss, **settings)
        return lambda texts: [
            "".join(best).removeprefix("__label__") for best in model.predict(list(map(plain_words, texts)))[0]
        ]

    return figures(tuned(fit, (0.3, 1.0), *train), *test)


def figures(predict, X, y) -> dict:
    found = {"accuracy": percent_right(predict(X), y)}
    return found | {"typo": percent_right(predict(list(map(mistyped, X))), y)} if isinstance(X[0], str) else found


def of_ours(name: str, options) -> dict:
    train, test, found = rows_of(options, name, "train"), rows_of(options, name, "test"), {}
    for columns in ("auto", "words"):
        model = WLTLSClassifier(columns=columns, seed=0)
        model.learn_many(*train)
        found[columns] = figures(model.predict_many, *test) | {"mib": model.stats()["bytes"] / 2**20}
    return found


def of_peers(name: str, options) -> dict:
    train, test, found = rows_of(options, name, "train"), rows_of(options, name, "test"), {}
    if len(set(train[1])) <= MOST_LINEAR_CLASSES:
        found["LinearSVC"] = figures(tuned(fit_linear, (0.25, 1), *train), *test)
    if isinstance(train[0][0], str):
        found["fastText"] = footprint.in_new_process(fasttext_figures, train, test)
    return found


def with_names(name: str, options) -> dict[str, float]:
    """Progressive accuracy over the first five rows a class, with and without first learning each label as a text."""
    X, y = rows_of(options, name, "train")
    labels, found = list(dict.fromkeys(y)), {}
    for case, names in {"without": [], "with": labels}.items():
        model, answers = WLTLSClassifier(columns="auto", seed=0), []
        model.learn_many([label.replace("_", " ") for label in names], names)
        for x, label in zip(X[: 5 * len(labels)], y, strict=False):
            answers.append(model.predict_one(x))
            model.learn_one(x, label)
        found[case] = percent_right(answers, y[: len(answers)])
    return found


def speed(name: str, options) -> dict[str, float]:
    """Microseconds a row. Vowpal Wabbit is given lines of plain words that were made beforehand, and parses them."""
    X, y = (values[:MOST_TIMED_ROWS] for values in rows_of(options, name, "train"))
    numbers = (np.unique(y, return_inverse=True)[1] + 1).tolist()
    lines = [f"| {plain_words(x)}" for x in X]
    labelled = [f"{number} {line}" for number, line in zip(numbers, lines, strict=True)]

    def one_round():
        times = collections.Counter()
        peer = vowpalwabbit.Workspace(f"--log_multi {max(numbers)} -b {min(options.bits, 24)} --quiet")
        models = {columns: WLTLSClassifier(columns=columns, seed=0) for columns in ("words", "auto")}
        models["BagOfWords"] = feature_extraction.BagOfWords() | WLTLSClassifier(idf=True, seed=0)
        singly, in_batches = models["auto"].clone(), models["auto"].clone()
        for part in (slice(start, start + TURN) for start in range(0, len(y), TURN)):
            start = time.perf_counter()
            for line, example in zip(lines[part], labelled[part], strict=True):
                peer.predict(line)
                peer.learn(example)
            times["VW log_multi"] += time.perf_counter() - start
            for contestant, model in models.items():
                times[contestant] += timing.test_then_train(model, X[part], X[part], y[part])
            times["learn_one"] += timing.seconds(list, map(singly.learn_one, X[part], y[part]))
            times["learn_many"] += timing.seconds(in_batches.learn_many, X[part], y[part])
        peer.finish()
        return times

    return {name: 1e6 * seconds / len(y) for name, seconds in timing.medians(one_round, options.repeats).items()}
