"""Rows of numbers under sorted integer keys: the form in which models are subtracted and added."""

from __future__ import annotations

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True)
class Table:
    keys: np.ndarray  # Rising, with no repeats.
    values: np.ndarray  # One row for each quantity, and one column for each key.

    @classmethod
    def sorting(cls, keys: np.ndarray, values: np.ndarray) -> Table:
        if np.all(keys[:-1] < keys[1:]):
            return cls(keys, values)
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], values.take(order, axis=1))

    def at(self, keys: np.ndarray, absent: float | tuple[float, ...] = 0) -> np.ndarray:
        """The values of those keys, in double precision."""
        default = np.reshape(np.array(absent, np.float64), (-1, 1))
        if len(self.keys) == 0:
            return np.zeros((len(self.values), len(keys))) + default
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values.take(places, axis=1), default)

    def where(self, wanted: np.ndarray) -> Table:
        return Table(self.keys[wanted], self.values.compress(wanted, axis=1))

    def __add__(self, other: Table) -> Table:
        keys, own_places, other_places = union(self.keys, other.keys)
        values = np.zeros((len(self.values), len(keys)), self.values.dtype)
        for total, own, others in zip(values, self.values, other.values, strict=True):
            total[own_places] = own
            total[other_places] += others
        return Table(keys, values)

    def overwritten(self, keys: np.ndarray, values: list[np.ndarray]) -> Table:
        all_keys, own_places, new_places = union(self.keys, keys)
        all_values = np.empty((len(self.values), len(all_keys)), self.values.dtype)
        for both, own, new in zip(all_values, self.values, values, strict=True):
            both[own_places] = own
            both[new_places] = new
        return Table(all_keys, all_values)


def union(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys of both, and where those of each lie among them."""
    keys = np.concatenate([first, second])
    order = np.argsort(keys, kind="stable")  # It finds the two sorted runs, and merges them in linear time.
    keys = keys[order]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    places = np.empty(len(keys), np.intp)
    places[order] = np.cumsum(is_new) - 1
    return keys[is_new], places[: len(first)], places[len(first) :]
