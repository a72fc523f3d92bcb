"""Checked examples in a form that is small, and quick to cut up, send and learn."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.python.engine import Engine
from .._core.python.inputs import check_example
from .._core.python.lesson import Lesson
from .._core.python.matrix import Matrix
from .._core.python.records import Records
from . import frames
from .raw_batches import Recipe, as_records, rows_of

if TYPE_CHECKING:
    from scipy import sparse


def csr(*arguments: Any) -> sparse.csr_array:
    from scipy import sparse  # It is slow to import, and most batches never need it.

    return sparse.csr_array(*arguments)


class Summary(NamedTuple):
    checksum: tuple[int, ...]
    first_rows: dict[Any, int]  # The first row, in some order, where each column has a value.
    has_vector: bool


class Numbering:
    """Numbers things in the order of their arrival, comparing them as a dict does."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = collections.defaultdict(itertools.count().__next__)

    def __call__(self, things: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self.numbers.__getitem__, things), np.int32)

    def things(self) -> list[Any]:
        return list(self.numbers)


def compacted(places: np.ndarray, names: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Drop the names that no place refers to."""
    is_used = np.zeros(len(names), bool)
    is_used[places] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[places], list(itertools.compress(names, is_used.tolist()))


@dataclasses.dataclass(frozen=True)
class FeatureRows:
    X: sparse.csr_array
    keys: list[Any]  # Of X's columns.

    @classmethod
    def of_dicts(cls, examples: Iterator[dict[Any, Any]]) -> FeatureRows:
        keys = Numbering()
        sizes, indices, values = [0], [np.empty(0, np.int32)], [np.empty(0)]
        while chunk := list(itertools.islice(examples, 256)):  # A recipe's dicts are never all in memory.
            sizes += map(len, chunk)
            indices.append(keys(itertools.chain.from_iterable(chunk)))
            values.append(np.fromiter(itertools.chain.from_iterable(map(dict.values, chunk)), np.float64))
        arrays = np.concatenate(values), np.concatenate(indices), np.cumsum(sizes)
        return cls(csr(arrays, (len(sizes) - 1, len(keys.numbers))), keys.things())

    @classmethod
    def joined(cls, parts: Sequence[FeatureRows]) -> FeatureRows:
        from scipy import sparse

        keys = Numbering()
        columns = [keys(part.keys)[part.X.indices] for part in parts]
        matrices = [
            csr((part.X.data, indices, part.X.indptr), (part.X.shape[0], len(keys.numbers)))
            for part, indices in zip(parts, columns, strict=True)
        ]
        return cls(sparse.vstack(matrices, "csr"), keys.things())

    def take(self, rows: np.ndarray) -> FeatureRows:
        X = self.X[rows]
        indices, keys = compacted(X.indices, self.keys)
        return FeatureRows(csr((X.data, indices, X.indptr), (len(rows), len(keys))), keys)

    def summary(self, order: np.ndarray) -> Summary:
        """The checksum ignores the order of a row's features, which can differ between processes."""
        return Summary((zlib.crc32(self.X.indptr.data), int(self.X.data.view(np.uint64).sum())), {}, False)

    def size(self) -> int:
        return self.X.data.nbytes + self.X.indices.nbytes + self.X.indptr.nbytes + 64 * len(self.keys)

    def for_the_core(self) -> Matrix:
        indices, starts = self.X.indices.astype(np.int32, copy=False), self.X.indptr.astype(np.int64)
        return Matrix(self.X.shape[0], len(self.keys), self.X.data, indices, starts, self.keys)


@dataclasses.dataclass(frozen=True)
class RawRows:
    rows: np.ndarray  # Of objects. Unlike a list, it is quick to cut up, and the garbage collector does not walk it.
    columns: Any  # The model's parameter.

    @classmethod
    def joined(cls, parts: Sequence[RawRows]) -> RawRows:
        return cls(np.concatenate([part.rows for part in parts]), parts[0].columns)

    def take(self, rows: np.ndarray) -> RawRows:
        return RawRows(self.rows[rows], self.columns)

    def summary(self, order: np.ndarray) -> Summary:
        records = self.for_the_core()
        firsts = self.take(order[:256]).for_the_core().first_rows()  # Nearly always, these have every column.
        if len(firsts) < len(records.first_rows()):
            firsts = self.take(order).for_the_core().first_rows()
        checksum = zlib.crc32(np.array(records.sizes()).data)
        return Summary((checksum,), {name: int(order[row]) for name, row in firsts.items()}, records.has_vector())

    def size(self) -> int:
        sample = self.rows[:: len(self.rows) // 50 + 1]
        return 3 * len(pickle.dumps(sample)) * len(self.rows) // max(len(sample), 1)

    def for_the_core(self) -> Records:
        return as_records(self.rows.tolist(), self.columns, None)


def pack(engine: Engine, recipe: Recipe, X: Any) -> FeatureRows | RawRows:
    """X is a frame or a list of examples."""
    columns = engine.settings["columns"]
    if columns is not None:
        rows = rows_of(X, columns)
        raw = RawRows(np.fromiter(rows if recipe is None else frames.by_row(recipe, rows), object), columns)
        Lesson(engine, raw.for_the_core(), [0] * len(raw.rows), np.ones(len(raw.rows))).check()
        return raw
    if recipe is None and frames.is_frame(X):
        values, keys = frames.frame_values(X)
        frames.numbers_as_matrix(values, keys, engine.largest_value)
        return FeatureRows(csr(values), keys)

    def checked(x: Any) -> dict[Any, Any]:
        x = x if recipe is None else recipe(x)
        check_example(x, engine.largest_value)
        return x if type(x) is dict else dict(x.items())

    return FeatureRows.of_dicts(frames.by_row(checked, rows_of(X)))
