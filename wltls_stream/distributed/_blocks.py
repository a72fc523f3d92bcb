"""Checked examples in a form that is small, and quick to cut up, send and learn."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._core.python.batch import Lesson
from .._core.python.engine import Engine
from .._core.python.inputs import check_example
from .._core.python.matrix import Matrix
from .._estimator import frames
from ..classifier import WLTLSClassifier

if TYPE_CHECKING:
    from .._recipe import Recipe


@dataclasses.dataclass(frozen=True)
class Block:
    X: sparse.csr_array
    keys: list[Any]  # Of X's columns.
    codes: np.ndarray  # Each row's place in `labels`.
    labels: list[Hashable]
    times: np.ndarray  # Each row's place in the shuffled stream, from 0 to 1.

    def __len__(self) -> int:
        return len(self.codes)

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks and spills to disk."""
        arrays = self.X.data, self.X.indices, self.X.indptr, self.codes, self.times
        return sum(array.nbytes for array in arrays) + 64 * (len(self.keys) + len(self.labels))

    def take(self, rows: np.ndarray) -> Block:
        X = self.X[rows]
        indices, keys = compacted(X.indices, self.keys)
        X = sparse.csr_array((X.data, indices, X.indptr), (len(rows), len(keys)))
        return Block(X, keys, *compacted(self.codes[rows], self.labels), self.times[rows])


def compacted(places: np.ndarray, names: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Drop the names that no place refers to."""
    is_used = np.zeros(len(names), bool)
    is_used[places] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[places], list(itertools.compress(names, is_used.tolist()))


class Numbering:
    """Numbers things in the order of their arrival, comparing them as a dict does."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = collections.defaultdict(itertools.count().__next__)

    def __call__(self, things: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self.numbers.__getitem__, things), np.int32)

    def things(self) -> list[Any]:
        return list(self.numbers)


def teach(engine: Engine, blocks: Sequence[Block]) -> None:
    """Learn the rows of all the blocks, in the order of their times."""
    keys, labels = Numbering(), Numbering()
    columns = [keys(block.keys)[block.X.indices] for block in blocks]
    parts = [
        sparse.csr_array((block.X.data, indices, block.X.indptr), (len(block), len(keys.numbers)))
        for block, indices in zip(blocks, columns, strict=True)
    ]
    order = np.argsort(np.concatenate([block.times for block in blocks]), kind="stable")
    X = sparse.vstack(parts, "csr")[order]
    codes = np.concatenate([labels(block.labels)[block.codes] for block in blocks])[order]
    y = list(map(labels.things().__getitem__, codes.tolist()))
    try:
        Lesson(engine, matrix_of(X, keys.things()), y, np.ones(len(y))).learn()
    except ValueError as error:  # There are too many classes, say. A row of this batch means nothing to the caller.
        error.args = (re.sub(r"^row \d+: ", "", str(error)),)
        raise


def matrix_of(X: sparse.csr_array, keys: list[Any]) -> Matrix:
    return Matrix(
        X.shape[0], len(keys), X.data, X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int64), keys
    )


@dataclasses.dataclass(frozen=True)
class Reader:
    """Turns a partition into a block. It refuses what the model would refuse, and names the row."""

    recipe: Recipe | None
    largest_value: float
    label_column: Hashable  # None for a bag.
    seed: int

    def __call__(self, partition: Any, number: int) -> Block:
        if self.label_column is None:
            X, keys, y = self.read_pairs(partition)
        else:
            X, keys, y = self.read_frame(partition)
        check_labels(y)
        labels = Numbering()
        codes = labels(y)
        check_portable(labels.things())
        return Block(X, keys, codes, labels.things(), np.random.default_rng([self.seed, number]).random(len(y)))

    def read_frame(self, frame: Any) -> tuple[sparse.csr_array, list[Any], list[Any]]:
        features, y = frame.drop(columns=[self.label_column]), frame[self.label_column].tolist()
        if self.recipe is not None:
            return self.read_pairs(zip(nw.from_native(features).iter_rows(named=True), y, strict=True))
        frames.as_matrix(features, self.largest_value)
        values, keys = frames.frame_values(features)
        return sparse.csr_array(values), keys, y

    def read_pairs(self, pairs: Iterable[Any]) -> tuple[sparse.csr_array, list[Any], list[Any]]:
        keys = Numbering()
        y: list[Any] = []
        sizes, indices, values = [0], [np.empty(0, np.int32)], [np.empty(0)]
        examples = self.checked_examples(pairs, y)
        while chunk := list(itertools.islice(examples, 256)):  # A recipe's dicts are never all in memory.
            sizes += map(len, chunk)
            indices.append(keys(itertools.chain.from_iterable(chunk)))
            values.append(np.fromiter(itertools.chain.from_iterable(map(dict.values, chunk)), np.float64))
        arrays = np.concatenate(values), np.concatenate(indices), np.cumsum(sizes)
        return sparse.csr_array(arrays, (len(y), len(keys.numbers))), keys.things(), y

    def checked_examples(self, pairs: Iterable[Any], labels: list[Any]) -> Iterator[dict[Any, Any]]:
        """Yield each x as a plain dict, and append its label to `labels`."""
        for row, pair in enumerate(pairs):
            try:
                if not isinstance(pair, tuple | list) or len(pair) != 2:
                    raise TypeError(f"each item must be a pair (x, y), not {pair!r:.80}")
                x = pair[0] if self.recipe is None else self.recipe(pair[0])
                check_example(x, self.largest_value)
            except (TypeError, ValueError) as error:
                raise located(error, f"row {row}") from None
            labels.append(pair[1])
            yield x if type(x) is dict else dict(x.items())


def check_labels(y: list[Any]) -> None:
    """A lesson checks its labels when it is made. This one is never learned."""

    Lesson(WLTLSClassifier()._engine, Matrix(len(y), 0, np.empty(0), None, None, None), y, np.zeros(len(y)))


def check_portable(labels: Iterable[Hashable]) -> None:
    """Workers match labels by their copies, so each must equal its copy. A plain `object()` does not."""
    import cloudpickle

    unusual = [label for label in labels if type(label) not in (str, int)]
    for label, copy in zip(unusual, cloudpickle.loads(cloudpickle.dumps(unusual)), strict=True):
        if copy not in {label}:
            raise TypeError(f"the label {label!r:.80} does not equal its pickled copy, so workers cannot agree on it")


def located(error: Exception, place: str) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}: {error}")
