"""A partition's checked examples, with their labels and their places in the shuffled stream."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .._estimator import internal_api
from .._estimator.frames import by_row
from .._estimator.packing import FeatureRows, Numbering, RawRows, Summary, compacted
from .._recipe import is_spelled_vector
from ..classifier import WLTLSClassifier

NO_VECTORS = "distributed.learn cannot merge what is learned from vectors; use learn_many"
ROWS_AT_ONCE = 2048  # Shuffled texts lie all over the memory, and so few stay in the cache until their turn.


@dataclasses.dataclass(frozen=True)
class Block:
    rows: FeatureRows | RawRows
    codes: np.ndarray  # Each row's place in `labels`.
    labels: list[Hashable]
    times: np.ndarray  # Each row's place in the shuffled stream, from 0 to 1.
    summary: Summary | None = None  # A piece of a partition has none.

    def __len__(self) -> int:
        return len(self.codes)

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks and spills to disk."""
        return self.rows.size() + self.codes.nbytes + self.times.nbytes + 64 * len(self.labels)

    def take(self, rows: np.ndarray) -> Block:
        return Block(self.rows.take(rows), *compacted(self.codes[rows], self.labels), self.times[rows])


def teach(model: WLTLSClassifier, blocks: Sequence[Block]) -> None:
    """Learn the rows of all the blocks, in the order of their times."""
    labels = Numbering()
    order = np.argsort(np.concatenate([block.times for block in blocks]), kind="stable")
    parts: list[Any] = [block.rows for block in blocks]
    rows = parts[0].joined(parts)
    codes = np.concatenate([labels(block.labels)[block.codes] for block in blocks])
    label_of = labels.things().__getitem__
    step = ROWS_AT_ONCE if isinstance(rows, RawRows) else len(order) + 1  # A matrix is copied into its order.
    try:
        for first in range(0, len(order), step):
            some = order[first : first + step]
            model.learn_many(rows.take(some), list(map(label_of, codes[some].tolist())))
    except (TypeError, ValueError) as error:  # There are too many classes, say.
        if not hasattr(error, "cause"):
            raise
        raise type(error)(error.cause) from None  # A row of this batch means nothing to the caller.


@dataclasses.dataclass(frozen=True)
class Reader:
    """Turns a partition into a block. It refuses what the model would refuse, and names the row."""

    model: WLTLSClassifier  # An untrained one will do.
    label_column: Hashable  # None for a bag.
    seed: int

    def __call__(self, partition: Any, number: int) -> Block:
        if self.label_column is None:
            pairs = list(partition)
            if not (set(map(type, pairs)) <= {tuple, list} and set(map(len, pairs)) <= {2}):
                pairs = list(by_row(checked_pair, pairs))
            X, y = [x for x, _ in pairs], [label for _, label in pairs]
        else:
            X, y = partition.drop(columns=[self.label_column]), partition[self.label_column].tolist()
        rows, labels = internal_api.packed(self.model, X, y), Numbering()
        if isinstance(rows, RawRows) and self.label_column is not None and (cause := printed_vectors(self.model, X)):
            raise ValueError(f"{cause}, and {NO_VECTORS}")
        times = np.random.default_rng([self.seed, number]).random(len(y))
        if (summary := rows.summary(np.argsort(times))).has_vector:
            raise ValueError(f"it has vectors, and {NO_VECTORS}")
        codes = labels(y)
        check_portable(labels.things())
        return Block(rows, codes, labels.things(), times, summary)


def printed_vectors(model: WLTLSClassifier, frame: Any) -> str | None:
    """Name a column of no given kind whose arrays Dask has turned into strings."""
    given = model.columns if isinstance(model.columns, dict) else {}
    for name, column in frame.items():
        first = next(iter(column.dropna()), None) if given.get(name, "vector") in ("auto", "vector") else None
        if isinstance(first, str) and "." in first and is_spelled_vector(first):
            return f"column {name!r:.80} has vectors as text, which Dask makes unless dataframe.convert-string is False"
    return None


def checked_pair(pair: Any) -> Any:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"each item must be a pair (x, y), not {pair!r:.80}")
    return pair


def check_portable(labels: Iterable[Hashable]) -> None:
    """Workers match labels by their copies, so each must equal its copy. A plain `object()` does not."""
    import cloudpickle

    unusual = [label for label in labels if type(label) not in (str, int)]
    for label, copy in zip(unusual, cloudpickle.loads(cloudpickle.dumps(unusual)), strict=True):
        if copy not in {label}:
            raise TypeError(f"the label {label!r:.80} does not equal its pickled copy, so workers cannot agree on it")
