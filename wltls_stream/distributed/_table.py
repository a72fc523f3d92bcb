"""Rows of numbers under sorted integer keys: the form in which models are subtracted and added."""

from __future__ import annotations

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True)
class Table:
    keys: np.ndarray  # The keys are strictly increasing.
    values: np.ndarray  # There is one row for each quantity, and one column for each key.

    @classmethod
    def from_unsorted(cls, keys: np.ndarray, values: np.ndarray) -> Table:
        if np.all(keys[:-1] < keys[1:]):
            return cls(keys, values)
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], values.take(order, axis=1))

    def lookup(self, keys: np.ndarray, absent: float | tuple[float, ...] = 0) -> np.ndarray:
        """Return the values of these keys in double precision, with `absent` for a key that the table lacks."""
        default = np.reshape(np.array(absent, np.float64), (-1, 1))
        if len(self.keys) == 0:
            return np.zeros((len(self.values), len(keys))) + default
        indices = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[indices] == keys, self.values.take(indices, axis=1), default)

    def where(self, wanted: np.ndarray) -> Table:
        return Table(self.keys[wanted], self.values.compress(wanted, axis=1))

    def __add__(self, other: Table) -> Table:
        keys, own_indices, other_indices = union(self.keys, other.keys)
        values = np.zeros((len(self.values), len(keys)), self.values.dtype)
        for total, own, others in zip(values, self.values, other.values, strict=True):
            total[own_indices] = own
            total[other_indices] += others
        return Table(keys, values)

    def overwritten(self, keys: np.ndarray, values: list[np.ndarray]) -> Table:
        """Return a table in which these keys, present or not, have these values."""
        all_keys, own_indices, new_indices = union(self.keys, keys)
        all_values = np.empty((len(self.values), len(all_keys)), self.values.dtype)
        for both, own, new in zip(all_values, self.values, values, strict=True):
            both[own_indices] = own
            both[new_indices] = new
        return Table(all_keys, all_values)


def union(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sorted union of two sorted key arrays, and the index in it of each key of either."""
    keys = np.concatenate([first, second])
    order = np.argsort(keys, kind="stable")  # A stable sort merges the two sorted runs in linear time.
    keys = keys[order]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    indices = np.empty(len(keys), np.intp)
    indices[order] = np.cumsum(is_new) - 1
    return keys[is_new], indices[: len(first)], indices[len(first) :]
