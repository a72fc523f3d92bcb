"""A model as it comes from a file or a pickle. Its arrays are read in chunks, so that loading holds no second copy."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Chunks = Callable[[], Iterator[np.ndarray]]  # Each call reads one array from its start, a chunk at a time.


@dataclasses.dataclass(frozen=True)
class Stored:
    """A model as some format version stored it, before its contents are validated."""

    version: int
    settings: dict[str, Any]
    recipe: dict[str, Any] | None
    labels: list[Any]
    arrays: dict[str, Chunks]
    embedder: Any = None  # A file has a record of its embedder from format 3 on.
    none_label: str | None = None  # The label that means "none of these" in the files that the model learns from.


def in_one_chunk(values: Any, dtype: str) -> Chunks:
    array = np.asarray(values, dtype).ravel()
    return functools.partial(iter, [array] if len(array) else [])


def check_range(name: str, chunk: np.ndarray, minimum: float, maximum: float) -> None:
    for extreme in (chunk.min(), chunk.max()) if len(chunk) else ():
        if not minimum <= extreme <= maximum:
            raise ValueError(f"{name} holds the impossible {extreme}")
