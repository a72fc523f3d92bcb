"""A block is a partition's validated examples, with their labels and their positions in the shuffled stream."""

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .._estimator import internal_api
from .._estimator.frames import map_rows
from .._estimator.packed_batch import FeatureRows, IdAssigner, RawRows, Summary, drop_unused
from ..classifier import WLTLSClassifier
from ._stringified import check_not_stringified, stringified_vector_error

NO_VECTORS = "distributed.learn cannot merge what is learned from vectors; use learn_many"
ROWS_PER_BATCH = 2048  # Shuffled texts are scattered in memory, and a batch this small stays in the CPU cache.


@dataclasses.dataclass(frozen=True)
class Block:
    rows: FeatureRows | RawRows
    label_ids: np.ndarray  # This is each row's index in `labels`.
    labels: list[Hashable]
    times: np.ndarray  # This is each row's position in the shuffled stream, from 0 to 1.
    summary: Summary | None = None  # Only a whole partition has a summary.

    def __len__(self) -> int:
        return len(self.label_ids)

    def __sizeof__(self) -> int:
        """Estimate the memory use, which Dask reads to schedule tasks and to spill to disk."""
        return self.rows.estimated_bytes() + self.label_ids.nbytes + self.times.nbytes + 64 * len(self.labels)

    def take(self, rows: np.ndarray) -> "Block":
        return Block(self.rows.take(rows), *drop_unused(self.label_ids[rows], self.labels), self.times[rows])


def learn_blocks(model: WLTLSClassifier, blocks: Sequence[Block]) -> None:
    """Learn the rows of all the blocks, in the order of their times."""
    labels = IdAssigner()
    order = np.argsort(np.concatenate([block.times for block in blocks]), kind="stable")
    parts: list[Any] = [block.rows for block in blocks]
    rows = parts[0].concatenate(parts)
    label_ids = np.concatenate([labels(block.labels)[block.label_ids] for block in blocks])
    label_of = list(labels.ids).__getitem__
    step = ROWS_PER_BATCH if isinstance(rows, RawRows) else len(order) + 1  # Reordering makes a matrix contiguous.
    try:
        for first in range(0, len(order), step):
            batch = order[first : first + step]
            model.learn_many(rows.take(batch), list(map(label_of, label_ids[batch].tolist())))
    except (TypeError, ValueError) as error:  # Some errors, such as too many classes, show only in learning.
        if not hasattr(error, "cause"):
            raise
        raise type(error)(error.cause) from None  # The shuffled row number would mislead the caller.


@dataclasses.dataclass(frozen=True)
class PartitionReader:
    """Turns a partition into a block. It raises the errors that the model would, with the row's number."""

    model: WLTLSClassifier  # The model only validates input, so it can be untrained.
    label_column: Hashable  # This is None for a Bag.
    seed: int

    def __call__(self, partition: Any, number: int) -> Block:
        if self.label_column is None:
            pairs = list(partition)
            if not (set(map(type, pairs)) <= {tuple, list} and set(map(len, pairs)) <= {2}):
                pairs = list(map_rows(checked_pair, pairs))
            X, y = [x for x, _ in pairs], [label for _, label in pairs]
        else:
            X, y = partition.drop(columns=[self.label_column]), partition[self.label_column].tolist()
        rows, labels = internal_api.packed(self.model, X, y), IdAssigner()
        is_raw_frame = isinstance(rows, RawRows) and self.label_column is not None
        if is_raw_frame and (cause := stringified_vector_error(self.model, X)):
            raise ValueError(f"{cause}, and {NO_VECTORS}")
        if self.label_column is not None:
            check_not_stringified(self.model, X)
        times = np.random.default_rng([self.seed, number]).random(len(y))
        if (summary := rows.summary(np.argsort(times))).has_vector:
            raise ValueError(f"it has vectors, and {NO_VECTORS}")
        label_ids = labels(y)
        check_portable(labels.ids)
        return Block(rows, label_ids, list(labels.ids), times, summary)


def checked_pair(pair: Any) -> Any:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"each item must be a pair (x, y), not {pair!r:.80}")
    return pair


def check_portable(labels: Iterable[Hashable]) -> None:
    """Refuse a label that does not equal its pickled copy, such as `object()`, since workers could not match it."""
    import cloudpickle

    unusual = [label for label in labels if type(label) not in (str, int)]
    for label, copy in zip(unusual, cloudpickle.loads(cloudpickle.dumps(unusual)), strict=True):
        if copy not in {label}:
            raise TypeError(f"the label {label!r:.80} does not equal its pickled copy, so workers cannot agree on it")
