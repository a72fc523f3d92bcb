"""Checked examples in a form that is small, and quick to cut up, send and learn."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._core.python.engine import Engine
from .._core.python.inputs import check_example
from .._core.python.matrix import Matrix
from . import frames

Featuriser = Callable[[Any], dict[Any, float]] | None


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
        return cls(sparse.csr_array(arrays, (len(sizes) - 1, len(keys.numbers))), keys.things())

    @classmethod
    def joined(cls, parts: Sequence[FeatureRows], order: np.ndarray) -> FeatureRows:
        keys = Numbering()
        columns = [keys(part.keys)[part.X.indices] for part in parts]
        matrices = [
            sparse.csr_array((part.X.data, indices, part.X.indptr), (part.X.shape[0], len(keys.numbers)))
            for part, indices in zip(parts, columns, strict=True)
        ]
        return cls(sparse.vstack(matrices, "csr")[order], keys.things())

    def take(self, rows: np.ndarray) -> FeatureRows:
        X = self.X[rows]
        indices, keys = compacted(X.indices, self.keys)
        return FeatureRows(sparse.csr_array((X.data, indices, X.indptr), (len(rows), len(keys))), keys)

    def checksum(self) -> tuple[int, ...]:
        """It ignores the order of a row's features, which can differ between processes."""
        return zlib.crc32(self.X.indptr.data), int(self.X.data.view(np.uint64).sum())

    def size(self) -> int:
        return self.X.data.nbytes + self.X.indices.nbytes + self.X.indptr.nbytes + 64 * len(self.keys)

    def for_the_core(self) -> Matrix:
        indices, starts = self.X.indices.astype(np.int32, copy=False), self.X.indptr.astype(np.int64)
        return Matrix(self.X.shape[0], len(self.keys), self.X.data, indices, starts, self.keys)


def pack(engine: Engine, recipe: Featuriser, X: Any) -> FeatureRows:
    """X is a frame or a list of examples."""
    if frames.is_frame(X):
        if recipe is None:
            values, keys = frames.frame_values(X)
            frames.numbers_as_matrix(values, keys, engine.largest_value)
            return FeatureRows(sparse.csr_array(values), keys)
        X = nw.from_native(X, eager_only=True).iter_rows(named=True)

    def checked(x: Any) -> dict[Any, Any]:
        x = x if recipe is None else recipe(x)
        check_example(x, engine.largest_value)
        return x if type(x) is dict else dict(x.items())

    return FeatureRows.of_dicts(frames.by_row(checked, X))
