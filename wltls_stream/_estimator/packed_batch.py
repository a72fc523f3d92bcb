"""Validated batches in a compact form that is quick to slice, pickle and learn."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.bindings.engine.engine import BatchLearner, Engine
from .._core.bindings.inputs.inputs import FeatureMatrix, RecordBatch, check_example
from . import frames
from .raw_batches import Recipe, as_records, converted, rows_of

if TYPE_CHECKING:
    from scipy import sparse


def csr(*arguments: Any) -> sparse.csr_array:
    from scipy import sparse  # SciPy is slow to import, and most batches never need it.

    return sparse.csr_array(*arguments)


class Summary(NamedTuple):
    checksum: tuple[int, ...]
    first_rows: dict[Any, int]  # This maps each column to the first row, in the given order, where it has a value.
    has_vector: bool


class IdAssigner:
    """Gives consecutive ids to values in order of first appearance, comparing them as a dict does."""

    def __init__(self) -> None:
        self.ids: dict[Any, int] = collections.defaultdict(itertools.count().__next__)

    def __call__(self, values: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self.ids.__getitem__, values), np.int32)


def drop_unused(ids: np.ndarray, names: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Drop the names that no id refers to, and return the renumbered ids and the remaining names."""
    is_used = np.zeros(len(names), bool)
    is_used[ids] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[ids], list(itertools.compress(names, is_used.tolist()))


@dataclasses.dataclass(frozen=True)
class FeatureRows:
    X: sparse.csr_array
    keys: list[Any]  # These are the feature names, one for each column of X.

    @classmethod
    def of_dicts(cls, examples: Iterator[dict[Any, Any]]) -> FeatureRows:
        keys = IdAssigner()
        sizes, indices, values = [0], [np.empty(0, np.int32)], [np.empty(0)]
        while chunk := list(itertools.islice(examples, 256)):  # Chunks bound how many dicts are in memory at once.
            sizes += map(len, chunk)
            indices.append(keys(itertools.chain.from_iterable(chunk)))
            values.append(np.fromiter(itertools.chain.from_iterable(map(dict.values, chunk)), np.float64))
        arrays = np.concatenate(values), np.concatenate(indices), np.cumsum(sizes)
        return cls(csr(arrays, (len(sizes) - 1, len(keys.ids))), list(keys.ids))

    @classmethod
    def concatenate(cls, parts: Sequence[FeatureRows]) -> FeatureRows:
        from scipy import sparse

        keys = IdAssigner()
        columns = [keys(part.keys)[part.X.indices] for part in parts]
        matrices = [
            csr((part.X.data, indices, part.X.indptr), (part.X.shape[0], len(keys.ids)))
            for part, indices in zip(parts, columns, strict=True)
        ]
        return cls(sparse.vstack(matrices, "csr"), list(keys.ids))

    def take(self, rows: np.ndarray) -> FeatureRows:
        X = self.X[rows]
        indices, keys = drop_unused(X.indices, self.keys)
        return FeatureRows(csr((X.data, indices, X.indptr), (len(rows), len(keys))), keys)

    def summary(self, order: np.ndarray) -> Summary:
        """Compute a checksum that ignores the order of a row's features, which can differ between processes."""
        return Summary((zlib.crc32(self.X.indptr.data), int(self.X.data.view(np.uint64).sum())), {}, False)

    def estimated_bytes(self) -> int:
        return self.X.data.nbytes + self.X.indices.nbytes + self.X.indptr.nbytes + 64 * len(self.keys)

    def to_source(self) -> FeatureMatrix:
        indices, starts = self.X.indices.astype(np.int32, copy=False), self.X.indptr.astype(np.int64)
        return FeatureMatrix(self.X.shape[0], len(self.keys), self.X.data, indices, starts, self.keys)


@dataclasses.dataclass(frozen=True)
class RawRows:
    rows: np.ndarray  # An object array slices faster than a list, and the garbage collector does not traverse it.
    columns: Any  # This is the model's `columns` parameter.

    @classmethod
    def concatenate(cls, parts: Sequence[RawRows]) -> RawRows:
        return cls(np.concatenate([part.rows for part in parts]), parts[0].columns)

    def take(self, rows: np.ndarray) -> RawRows:
        return RawRows(self.rows[rows], self.columns)

    def summary(self, order: np.ndarray) -> Summary:
        records = self.to_source()
        first_rows = self.take(order[:256]).to_source().first_rows()  # A short prefix nearly always has every column.
        if len(first_rows) < len(records.first_rows()):
            first_rows = self.take(order).to_source().first_rows()
        checksum = zlib.crc32(np.array(records.sizes()).data)
        return Summary((checksum,), {name: int(order[row]) for name, row in first_rows.items()}, records.has_vector())

    def estimated_bytes(self) -> int:
        sample = self.rows[:: len(self.rows) // 50 + 1]
        return 3 * len(pickle.dumps(sample)) * len(self.rows) // max(len(sample), 1)

    def to_source(self) -> RecordBatch:
        return as_records(self.rows.tolist(), self.columns, None)


def pack(engine: Engine, recipe: Recipe, X: Any) -> FeatureRows | RawRows:
    """Validate a frame or a list of examples, and pack it as raw rows if the model has `columns`, else as features."""
    columns = engine.settings["columns"]
    if columns is not None:
        rows = rows_of(X, columns)
        raw = RawRows(np.fromiter(rows if recipe is None else converted(recipe, rows), object), columns)
        BatchLearner(engine, raw.to_source(), [0] * len(raw.rows), np.ones(len(raw.rows))).check()
        return raw
    if recipe is None and frames.is_frame(X):
        values, keys = frames.frame_values(X)
        frames.numbers_as_matrix(values, keys, engine.max_value)
        return FeatureRows(csr(values), keys)

    def checked(x: Any) -> dict[Any, Any]:
        x = x if recipe is None else recipe(x)
        check_example(x, engine.max_value)
        return x if type(x) is dict else dict(x.items())

    return FeatureRows.of_dicts(frames.map_rows(checked, rows_of(X)))
