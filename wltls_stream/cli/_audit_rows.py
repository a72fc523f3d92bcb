"""The rows of an audit, kept on disk in folds, so that a pipe's can be read many times in little memory."""

import contextlib
import hashlib
import json
import pickle
import random
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from .._estimator.embedded_input import VECTOR_COLUMN
from .._recipe import fold as fold_text
from ._audit_scores import Doubt, Labels
from ._batches import Row

SCHEMA = """
CREATE TABLE rows (sort_key REAL, example BLOB, labels TEXT, row BLOB);
CREATE TABLE folds (number INTEGER PRIMARY KEY, example BLOB UNIQUE);
CREATE TABLE doubts (example BLOB, labels TEXT, score REAL, suggested TEXT);
"""
# Examples are dealt to the folds in the order of their labels, so that a small class is in as many folds as it can be.
SPLIT = """
CREATE INDEX shuffled ON rows (sort_key);
CREATE INDEX copies ON rows (example, labels);
INSERT INTO folds (example) SELECT example FROM rows GROUP BY example ORDER BY min(labels), min(sort_key);
"""


class Folds:
    """All copies of an example are in one fold, so that no model judges a row that it has learned a copy of."""

    def __init__(self, database: sqlite3.Connection, rows: Iterable[Row], n_folds: int, seed: int) -> None:
        self._database, self._n_folds = database, n_folds
        draw = random.Random(seed).random
        values = ((draw(), _digest(row[0]), json.dumps(_as_labels(row[1])), pickle.dumps(row)) for row in rows)
        database.executescript(SCHEMA)
        self.n_rows = max(database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", values).rowcount, 0)
        database.executescript(SPLIT)

    def label_shares(self) -> dict[str, float]:
        """Return the share of the rows that has each label."""
        counts = Counter[str]()
        for labels, n_rows in self._database.execute("SELECT labels, count(*) FROM rows GROUP BY labels"):
            counts.update(dict.fromkeys(json.loads(labels), n_rows))
        return {label: count / self.n_rows for label, count in counts.items()}

    def rows_outside(self, fold: int) -> Iterator[Row]:
        """Yield the rows of the other folds, in a random order."""
        query = "SELECT row FROM rows CROSS JOIN folds USING (example) WHERE number % ? != ? ORDER BY sort_key"
        return (pickle.loads(row) for (row,) in self._database.execute(query, (self._n_folds, fold)))

    def examples_in(self, fold: int) -> Iterator[tuple[Any, bytes, dict[Labels, int]]]:
        """Yield each distinct example of a fold, its key, and how many rows give it each labelling."""
        query = """
            SELECT example, labels, count(*), row FROM rows CROSS JOIN folds USING (example)
            WHERE number % ? = ? GROUP BY rows.example, labels ORDER BY rows.example, labels
        """
        for key, group in groupby(self._database.execute(query, (self._n_folds, fold)), lambda found: found[0]):
            copies = {}
            for _, labels, n_rows, row in group:
                copies[tuple(json.loads(labels))], x = n_rows, pickle.loads(row)[0]
            yield x, key, copies

    def add_doubt(self, key: bytes, doubt: Doubt) -> None:
        values = key, json.dumps(doubt.labels), doubt.score, json.dumps(doubt.suggested)
        self._database.execute("INSERT INTO doubts VALUES (?, ?, ?, ?)", values)

    def doubted_rows(self) -> Iterator[tuple[Row, float, list[str]]]:
        """Yield each doubted row with its score and its suggested labels, the highest score first."""
        query = "SELECT row, score, suggested FROM doubts JOIN rows USING (example, labels) ORDER BY -score, rows.rowid"
        for row, score, suggested in self._database.execute(query):
            yield pickle.loads(row), score, json.loads(suggested)


@contextlib.contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(f"an audit needs room in TMPDIR for about five times the rows: {error}") from None


def _as_labels(y: str | list[str]) -> list[str]:
    return sorted(y) if isinstance(y, list) else [y]


def _digest(x: dict[Any, Any]) -> bytes:
    """Return a key that copies of an example share, even if their texts differ in letter case or spacing."""
    cells = sorted((str(name), _comparable(value)) for name, value in x.items() if name != VECTOR_COLUMN)
    return hashlib.blake2b(ascii(cells).encode(), digest_size=16).digest()


def _comparable(value: Any) -> str:
    if isinstance(value, str):
        return " ".join(fold_text(value).split())
    return str(value.tolist() if hasattr(value, "tolist") else value)
