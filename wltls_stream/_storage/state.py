"""A model's state in memory: the one form behind pickle, deepcopy, files and merging."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from .._core.python.engine import Engine
from .._core.python.snapshot.export import export
from .._core.python.snapshot.restore import restore
from . import schema
from .migrations import Pieces, Stored, types_of, upgraded

PIECE = 1 << 18  # Numbers at a time, so that checking and migrating stay in the cache.


@dataclasses.dataclass(frozen=True)
class State:
    settings: dict[str, Any]
    labels: list[Any]  # By class number, with None where a class was removed.
    arrays: dict[str, bytes]

    @classmethod
    def of(cls, engine: Engine) -> Self:
        return cls(*export(engine, schema.TYPES))

    def array(self, name: str) -> np.ndarray:
        return np.frombuffer(self.arrays[name], schema.TYPES[name])

    def scalar(self, name: str) -> Any:
        return self.array(name).item()

    def with_arrays(self, **values: Any) -> Self:
        arrays = {name: np.asarray(value, schema.TYPES[name]).tobytes() for name, value in values.items()}
        return dataclasses.replace(self, arrays=self.arrays | arrays)

    def with_settings(self, **settings: Any) -> Self:
        return dataclasses.replace(self, settings=self.settings | settings)

    def pickled(self, recipe: dict[str, Any] | None) -> dict[str, Any]:
        return {"version": schema.VERSION, **vars(self), "recipe": recipe}

    def stored(self) -> Stored:
        return unpickled(self.pickled(None))


def pieces_of(data: bytes, dtype: str) -> Iterator[np.ndarray]:
    array = np.frombuffer(data, dtype)
    return (array[start : start + PIECE] for start in range(0, len(array), PIECE))


def unpickled(pickled: dict[str, Any]) -> Stored:
    version = pickled["version"]
    types = types_of(version)
    data = pickled["columns" if version == 1 else "arrays"]
    arrays: dict[str, Pieces] = {name: functools.partial(pieces_of, data[name], types[name]) for name in types}
    return upgraded(Stored(version, pickled["settings"], pickled["recipe"], pickled["labels"], arrays))


def checked_bytes(name: str, pieces: Pieces) -> Iterator[np.ndarray]:
    _, least, most = schema.FIELDS[name]
    for piece in pieces():
        for extreme in (piece.min(), piece.max()) if len(piece) else ():
            if not least <= extreme <= most:
                raise ValueError(f"{name} holds the impossible {extreme}")
        yield piece.view(np.uint8)


def fill(engine: Engine, stored: Stored) -> None:
    """Put a state of the present version into a new engine. Anything impossible raises ValueError or TypeError."""
    arrays = {name: functools.partial(checked_bytes, name, stored.arrays[name]) for name in schema.FIELDS}
    restore(engine, schema.TYPES, stored.labels, arrays)
