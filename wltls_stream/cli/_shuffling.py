"""Rows in a random order. SQLite sorts them on the disk, so memory stays small."""

import contextlib
import pickle
import random
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any


@contextlib.contextmanager
def shuffled(rows: Iterable[Any], seed: str) -> Iterator[tuple[int, Iterator[Any]]]:
    """Read all the rows, and yield their number and the rows. The seed and that number fix the order."""
    draw = random.Random(seed).random  # Only this method gives the same sequence in every version of Python.
    try:
        with contextlib.closing(sqlite3.connect("")) as scratch:
            scratch.execute("CREATE TABLE rows (sort_key REAL, row BLOB)")
            n_rows = scratch.executemany(
                "INSERT INTO rows VALUES (?, ?)", ((draw(), pickle.dumps(row)) for row in rows)
            ).rowcount
            yield (
                max(n_rows, 0),
                (pickle.loads(row) for (row,) in scratch.execute("SELECT row FROM rows ORDER BY sort_key")),
            )
    except sqlite3.Error as error:
        raise OSError(f"--shuffle needs room in TMPDIR for about three times the rows: {error}") from None
