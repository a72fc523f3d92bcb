"""The benchmark sets: a folder for each, with train and test parts as .tsv.gz, .svm.gz or .npz."""

import dataclasses
import functools
import gzip
import itertools
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import datasets, feature_extraction

ORDER = ["clinc150", "dmoz500", "wiki2000", "onet", "buildroot", "wordnet", "kjv", "onet_minilm"]
PARTS = ("train", "test")


@dataclasses.dataclass
class Corpus:
    """A set's matrices and labels. Labels are numbered from 0, and those that occur only in the test part come last."""

    name: str
    X: sparse.csr_matrix
    y: np.ndarray
    X_test: sparse.csr_matrix
    y_test: np.ndarray

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def is_embedding(self) -> bool:
        return self.X.nnz > 0.5 * self.X.shape[0] * self.X.shape[1]


def names_in(folder: Path) -> list[str]:
    found = {path.parent.name for path in folder.glob("*/train.*")}
    return [name for name in ORDER if name in found] + sorted(found - set(ORDER))


@functools.lru_cache(maxsize=2)
def load(folder: Path, name: str, counts: bool = False) -> Corpus:
    """Rows are sublinear tf-idf fitted on the training part, raw counts, or embeddings."""
    folder = folder / name
    if (folder / "train.npz").exists():
        files = [np.load(folder / f"{part}.npz") for part in PARTS]
        rows, labels = [sparse.csr_matrix(file["x"] / 256) for file in files], [file["y"] for file in files]
    else:
        if (folder / "train.svm.gz").exists():
            loaded = datasets.load_svmlight_files([str(folder / f"{part}.svm.gz") for part in PARTS])
            rows, labels = loaded[::2], loaded[1::2]
        else:
            tables = [gzip.decompress((folder / f"{part}.tsv.gz").read_bytes()).decode() for part in PARTS]
            cells = [[line.split("\t", 1) for line in table.rstrip("\n").split("\n")[1:]] for table in tables]
            labels, texts = ([[row[column] for row in part] for part in cells] for column in (0, 1))
            counter = feature_extraction.text.CountVectorizer(dtype=float)
            rows = [counter.fit_transform(texts[0]), counter.transform(texts[1])]
        if not counts:
            weigher = feature_extraction.text.TfidfTransformer(sublinear_tf=True).fit(rows[0])
            rows = [weigher.transform(part) for part in rows]
    known = sorted(set(labels[0]))
    numbers = {label: number for number, label in enumerate(known + sorted(set(labels[1]) - set(known)))}
    y, y_test = (np.array([numbers[label] for label in part]) for part in labels)
    return Corpus(name, rows[0].tocsr(), y, rows[1].tocsr(), y_test)


def dicts(X: sparse.csr_matrix) -> list[dict[str, float]]:
    """The rows as River gives them: dicts with text keys."""
    keys, values = feature_names(X.shape[1])[X.indices].tolist(), X.data.tolist()
    return [dict(zip(keys[a:b], values[a:b], strict=True)) for a, b in itertools.pairwise(X.indptr.tolist())]


@functools.lru_cache(maxsize=2)
def feature_names(n: int) -> np.ndarray:
    return np.array([f"f{column}" for column in range(n)], object)


def synthetic(n: int, n_classes: int, seed: int = 0, in_turn: bool = False) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Examples of twelve words from a vocabulary of 50,000: eight of the class's sixteen, and four common ones."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes if in_turn else rng.integers(n_classes, size=n)
    picks = 2 * np.arange(8) + rng.integers(2, size=(n, 8))
    scrambled = (y[:, None] * 16 + picks + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    scrambled = (scrambled ^ scrambled >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(32)
    own = 1000 + 6125 * np.arange(8) + (scrambled % np.uint64(6125)).astype(np.int64)
    common = 250 * np.arange(4) + (250 * rng.random((n, 4)) ** 3).astype(np.int64)
    columns = np.hstack([common, own]).ravel()
    return sparse.csr_matrix((np.ones(12 * n), columns, 12 * np.arange(n + 1)), (n, 50_000)), y


def write_tiny(folder: Path, name: str = "tiny") -> None:
    """Write a very small set, to check quickly that the benchmarks run."""
    (folder / name).mkdir(parents=True)
    for seed, (part, n) in enumerate([("train", 1200), ("test", 300)]):
        X, y = synthetic(n, 40, seed)
        lines = [f"c{label}\t{' '.join(x)}\n" for x, label in zip(dicts(X), y, strict=True)]
        (folder / name / f"{part}.tsv.gz").write_bytes(gzip.compress("".join(["label\ttext\n", *lines]).encode()))
