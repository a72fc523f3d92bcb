"""Reads the benchmark sets. Each is a folder with a `train` and a `test` file."""

import csv
import dataclasses
import datetime
import gzip
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

Kind = Literal["text", "records", "features", "vectors"]

# Each set's kind of input, and the suffix of its files.
SETS: dict[str, tuple[Kind, str]] = {
    "hwu64": ("text", "tsv.gz"),
    "clinc150": ("text", "tsv.gz"),
    "onet": ("text", "tsv.gz"),
    "buildroot": ("text", "tsv.gz"),
    "wordnet": ("text", "tsv.gz"),
    "geonames": ("text", "tsv.gz"),
    "cards": ("records", "csv.gz"),
    "dmoz500": ("features", "svm.gz"),
    "wiki2000": ("features", "svm.gz"),
    "kjv": ("features", "tsv.gz"),
    "onet_minilm": ("vectors", "npz"),
    "aloi": ("vectors", "npz"),
    "cooking": ("text", "tsv.gz"),
    "tibsid": ("text", "tsv.gz"),
    "delicious": ("features", "svm.gz"),
}
TAGGED = ("cooking", "tibsid", "delicious")
# The same job title can have several codes. These splits put a quarter of the test titles in the training part too,
# always under another code, and a learner gains by avoiding that code. So those test rows are left out.
WITHOUT_SEEN_TEST_ROWS = ("onet", "onet_minilm")
PARTS = ("train", "test")
MOST_TEST_ROWS = 20_000


@dataclasses.dataclass
class Rows:
    X: Any  # An array of texts, records or vectors, or a sparse matrix of features.
    labels: list[list[Any]]  # A row has one label, or any number of tags.

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | np.ndarray) -> "Rows":
        return Rows(self.X[rows], [self.labels[row] for row in np.arange(len(self))[rows]])

    @property
    def y(self) -> list[Any]:
        return [labels[0] for labels in self.labels]

    @property
    def for_wltls(self) -> Any:
        """wltls_stream takes texts and records as a list, and matrices as they are."""
        return self.X.tolist() if self.X.ndim == 1 else self.X

    def at_most(self, n: int) -> "Rows":
        """Take evenly spaced rows, because the start of a set in time order is not typical of it."""
        return self[np.linspace(0, len(self) - 1, min(n, len(self))).astype(int)]


@dataclasses.dataclass
class Task:
    """Rows to learn and rows to answer. Labels are numbered from 0, and those that training lacks come last."""

    kind: Kind
    has_tags: bool
    train: Rows
    test: Rows
    names: list[Any]  # The label that each number stands for.

    @property
    def n_classes(self) -> int:
        return 1 + max(map(max, self.train.labels))

    @property
    def is_raw(self) -> bool:
        return self.kind in ("text", "records")

    def with_rows(self, train: Rows, test: Rows) -> "Task":
        task = numbered(self.kind, self.has_tags, train, test)
        return dataclasses.replace(task, names=[self.names[number] for number in task.names])

    def with_fewer_classes(self, step: int) -> "Task":
        """Keep all the rows of one class in `step`. A row with several tags goes by the last of them."""
        kept = (np.array([max(labels, default=0) % step == 0 for labels in rows.labels]) for rows in self.parts())
        return self.with_rows(*(rows[mask] for rows, mask in zip(self.parts(), kept, strict=True)))

    def parts(self) -> tuple[Rows, Rows]:
        return self.train, self.test


def numbered(kind: Kind, has_tags: bool, train: Rows, test: Rows) -> Task:
    numbers: dict[Any, int] = {}
    # napkinXC can crash on a row whose tags are not in order.
    train, test = (
        Rows(rows.X, [sorted({numbers.setdefault(label, len(numbers)) for label in row}) for row in rows.labels])
        for rows in (train, test)
    )
    return Task(kind, has_tags, train, test, list(numbers))


def path_of(folder: Path, name: str, part: str) -> Path:
    return folder / name / f"{part}.{SETS[name][1]}"


def missing_from(folder: Path, names: list[str]) -> list[str]:
    return [name for name in names if not all(path_of(folder, name, part).exists() for part in PARTS)]


def read_table(path: Path, has_tags: bool) -> Rows:
    """The first column is the label. A TSV file then has a text, and a CSV file a record with a date and an amount."""
    is_text = path.name.endswith(".tsv.gz")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as lines:
        header, *cells = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE) if is_text else csv.reader(lines)
    labels = [row[0].split("|") if has_tags else [row[0]] for row in cells]
    if is_text:
        return Rows(np.array([row[1] for row in cells], object), labels)
    records = [dict(zip(header[1:], row[1:], strict=True)) for row in cells]
    typed = [x | {"amount": float(x["amount"]), "date": datetime.date.fromisoformat(x["date"])} for x in records]
    return Rows(np.array(typed, object), labels)


def read_vectors(path: Path) -> Rows:
    with np.load(path) as file:
        scale = 256 if file["x"].dtype == np.int8 else 1
        return Rows(file["x"].astype(np.float32) / scale, file["y"][:, None].tolist())


def read(folder: Path, name: str) -> tuple[Rows, Rows]:
    """Return the two parts as their files have them."""
    paths = [path_of(folder, name, part) for part in PARTS]
    if SETS[name][1] == "svm.gz":
        X, labels, X_test, test_labels = datasets.load_svmlight_files(list(map(str, paths)), multilabel=True)
        return Rows(X, labels), Rows(X_test, test_labels)
    train, test = (read_vectors(path) if path.suffix == ".npz" else read_table(path, name in TAGGED) for path in paths)
    return train, test


def as_counts(train: Rows, test: Rows) -> tuple[Rows, Rows]:
    """Turn texts into counts of their words. A matrix is counts already."""
    if train.X.ndim == 2:
        return train, test
    counter = CountVectorizer(dtype=float)
    return Rows(counter.fit_transform(train.X), train.labels), Rows(counter.transform(test.X), test.labels)


def as_tf_idf(train: Rows, test: Rows) -> tuple[Rows, Rows]:
    weigher = TfidfTransformer(sublinear_tf=True).fit(train.X)
    return Rows(weigher.transform(train.X), train.labels), Rows(weigher.transform(test.X), test.labels)


def unseen(test: Rows, train: Rows) -> Rows:
    """Return the test rows whose text or vector is not in the training part."""
    keys, test_keys = ([x if isinstance(x, str) else x.tobytes() for x in rows.X] for rows in (train, test))
    seen = set(keys)
    return test[np.array([key not in seen for key in test_keys])]


def load(folder: Path, name: str) -> Task:
    kind, (train, test) = SETS[name][0], read(folder, name)
    if kind == "features":
        train, test = as_tf_idf(*as_counts(train, test))
    if name in WITHOUT_SEEN_TEST_ROWS:
        test = unseen(test, train)
    tagged = np.array([bool(labels) for labels in train.labels])  # Not every peer takes a row with no tags.
    return numbered(kind, name in TAGGED, train[tagged], test.at_most(MOST_TEST_ROWS))
