"""The tagger beside Vowpal Wabbit's plt, napkinXC and fastText. Each contestant runs in a new process, on Linux."""

import dataclasses
import statistics
import tempfile
import time
from pathlib import Path

import corpora
import footprint
import numpy as np
import raw_input
import vowpal
import vowpalwabbit
from napkinxc.models import PLT
from scipy import sparse
from sklearn import datasets, feature_extraction

from wltls_stream import WLTLSTagger

TOP = 5
TEST_ROWS = 5000
TRIAL_ROWS = 12_000


@dataclasses.dataclass
class Part:
    X: sparse.csr_matrix  # The tf-idf of words.
    y: list[list[int]]
    texts: list[str]  # For a set that has none, its features' names.

    def __getitem__(self, rows: slice) -> "Part":
        return Part(self.X[rows], self.y[rows], self.texts[rows])


def load(name: str, options) -> tuple[Part, Part]:
    if (options.data / name / "train.svm.gz").exists():
        files = [str(options.data / name / f"{part}.svm.gz") for part in corpora.PARTS]
        loaded = datasets.load_svmlight_files(files, multilabel=True, zero_based=True)
        counts, labels = loaded[::2], loaded[1::2]
        texts = [list(map(" ".join, corpora.dicts(part))) for part in counts]
    else:
        texts, cells = zip(*(raw_input.rows_of(options, name, part) for part in corpora.PARTS), strict=True)
        labels = [[cell.split("|") for cell in part] for part in cells]
        counter = feature_extraction.text.CountVectorizer(dtype=float)
        counts = [counter.fit_transform(texts[0]), counter.transform(texts[1])]
    weigher, numbers = feature_extraction.text.TfidfTransformer(sublinear_tf=True).fit(counts[0]), {}
    # napkinXC can crash on a row whose tags are not in order.
    y = [[sorted({numbers.setdefault(tag, len(numbers)) for tag in row}) for row in part] for part in labels]
    train, test = (Part(weigher.transform(counts[n]).astype(np.float32), y[n], texts[n]) for n in (0, 1))
    rows = [n for n, tags in enumerate(train.y) if tags]  # Not every peer takes a row with none.
    return Part(train.X[rows], [train.y[n] for n in rows], [train.texts[n] for n in rows]), test[:TEST_ROWS]


def measured(learn, rank, train: Part, test: Part) -> dict[str, float]:
    """CPU microseconds a row, and the process's peak growth."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = footprint.resident_bytes(), time.process_time()
    learn()
    middle = time.process_time()
    rankings = rank()
    figures = {
        "learning": 1e6 * (middle - start) / len(train.y),
        "predicting": 1e6 * (time.process_time() - middle) / len(test.y),
        "mib": (footprint.resident_bytes("VmHWM") - before) / 2**20,
    }
    hits = [[tag in y for tag in best] for best, y in zip(rankings, test.y, strict=True)]
    return figures | {f"p@{k}": 100 * statistics.fmean(sum(row[:k]) / k for row in hits) for k in (1, 3, 5)}


def ours(columns: str | None, train: Part, test: Part) -> dict[str, float]:
    model = WLTLSTagger(columns=columns, top_k=TOP, seed=0)
    X, X_test = (part.texts if columns else corpora.dicts(part.X) for part in (train, test))
    return measured(
        lambda: list(map(model.learn_one, X, train.y)), lambda: list(map(model.rank_one, X_test)), train, test
    )


def vowpal_wabbit(rate: float, train: Part, test: Part, bits: int) -> dict[str, float]:
    """Its examples are parsed beforehand, as our dicts are made beforehand."""
    n_tags = 1 + max(max(y, default=0) for y in train.y)
    peer = vowpalwabbit.Workspace(f"--plt {n_tags} --top_k {TOP} --loss_function logistic -b {bits} -l {rate} --quiet")
    lines = vowpal.feature_lines(train.X)
    learned = [peer.parse(",".join(map(str, y)) + line) for y, line in zip(train.y, lines, strict=True)]
    asked = list(map(peer.parse, vowpal.feature_lines(test.X)))
    return measured(lambda: list(map(peer.learn, learned)), lambda: list(map(peer.predict, asked)), train, test)


def napkin(C: float, train: Part, test: Part, _bits: int) -> dict[str, float]:
    """Its time to predict includes loading the model, which it has written to disk."""
    with tempfile.TemporaryDirectory() as folder:
        peer = PLT(folder, threads=1, seed=1, liblinear_c=C)
        return measured(lambda: peer.fit(train.X, train.y), lambda: peer.predict(test.X, top_k=TOP), train, test)


def fasttext(rate: float, train: Part, test: Part, _bits: int) -> dict[str, float]:
    """25 passes with word pairs, and the hierarchical softmax that its tutorial ends on."""
    from fasttext import train_supervised

    models, asked = [], list(map(raw_input.plain_words, test.texts))
    settings = {"lr": rate, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50, "loss": "hs", "thread": 1}
    with tempfile.TemporaryDirectory() as scratch:
        labels = ("".join(f"__label__{tag} " for tag in y) for y in train.y)
        lines = (f"{label}{raw_input.plain_words(x)}\n" for label, x in zip(labels, train.texts, strict=True))
        Path(scratch, "rows").write_text("".join(lines), encoding="utf-8")
        return measured(
            lambda: models.append(train_supervised(str(Path(scratch, "rows")), verbose=0, **settings)),
            lambda: [[int(tag.removeprefix("__label__")) for tag in best] for best in models[0].predict(asked, TOP)[0]],
            train,
            test,
        )


PEERS = {
    "VW plt": (vowpal_wabbit, (0.5, 2, 8, 32)),
    "napkinXC PLT": (napkin, (1, 4, 16, 64)),
    "fastText": (fasttext, (0.1, 0.3, 1.0)),
}


def attempt(*job) -> dict[str, float] | None:
    """None if the peer diverges, as fastText does at too high a rate."""
    try:
        return footprint.in_new_process(*job)
    except RuntimeError as error:
        if "NaN" not in str(error):
            raise
        return None


def run(name: str, options) -> dict:
    """Each peer gets the constant that does best on the start of the training part, and does not diverge."""
    train, test = load(name, options)
    figures = {"the same features": footprint.in_new_process(ours, None, train, test)}
    if (options.data / name / "train.tsv.gz").exists():
        figures['`columns="auto"`'] = footprint.in_new_process(ours, "auto", train, test)
    n = min(len(train.y), TRIAL_ROWS)
    trial = train[: n * 7 // 8], train[n * 7 // 8 : n], min(options.bits, 24)
    for contestant, (peer, choices) in PEERS.items():
        scores = {choice: own["p@3"] for choice in choices if (own := attempt(peer, choice, *trial))}
        best_first = sorted(scores, key=scores.get, reverse=True)
        figures[contestant] = next(filter(None, (attempt(peer, one, train, test, options.bits) for one in best_first)))
    return figures
