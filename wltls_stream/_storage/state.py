"""A model's state as flat arrays in memory. Pickling, copying, saving and merging all go through this form."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from .._core.bindings.engine.engine import Engine
from .._core.bindings.serialization.serialization import export_model, restore_model
from . import schema
from .migrations import types_of, upgraded
from .stored import Chunks, Stored, check_range

CHUNK_LENGTH = 1 << 18  # A chunk of this many numbers stays in the CPU cache while it is checked and migrated.


@dataclasses.dataclass(frozen=True)
class State:
    settings: dict[str, Any]
    labels: list[Any]  # These are indexed by class id, with None for a removed or merged class.
    arrays: dict[str, bytes]

    @classmethod
    def of(cls, engine: Engine) -> Self:
        return cls(*export_model(engine, schema.TYPES))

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


def split_into_chunks(data: bytes, dtype: str) -> Iterator[np.ndarray]:
    array = np.frombuffer(data, dtype)
    return (array[start : start + CHUNK_LENGTH] for start in range(0, len(array), CHUNK_LENGTH))


def unpickled(pickled: dict[str, Any]) -> Stored:
    version = pickled["version"]
    types = types_of(version)
    data = pickled["columns" if version == 1 else "arrays"]
    arrays: dict[str, Chunks] = {name: functools.partial(split_into_chunks, data[name], types[name]) for name in types}
    return upgraded(Stored(version, pickled["settings"], pickled["recipe"], pickled["labels"], arrays))


def checked_bytes(name: str, chunks: Chunks) -> Iterator[np.ndarray]:
    """Yield an array's chunks as bytes, after checking that their values are in the schema's range."""
    _, minimum, maximum = schema.FIELDS[name]
    for chunk in chunks():
        check_range(name, chunk, minimum, maximum)
        yield chunk.view(np.uint8)


def fill(engine: Engine, stored: Stored) -> None:
    """Load a model of the current format version into a new engine. Invalid contents raise ValueError or TypeError."""
    arrays = {name: functools.partial(checked_bytes, name, stored.arrays[name]) for name in schema.FIELDS}
    restore_model(engine, schema.TYPES, stored.labels, arrays)
