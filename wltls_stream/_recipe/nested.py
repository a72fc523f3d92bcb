"""The numbers and strings inside JSON lists and objects, as finished features."""

from collections.abc import Iterator, Mapping
from typing import Any

from .cells import Features, fold, to_text
from .numbers import to_number

MAX_DEPTH = 16
MAX_NAMES = 32_000_000  # Characters. Each name repeats the keys above it, so a small value can have huge ones.


def flatten(column: str, value: Any, features: Features) -> None:
    size = 0
    for path, leaf in _leaves(column, value, 0):
        if (size := size + len(path)) > MAX_NAMES:
            raise ValueError(f"its keys, repeated for each value, pass the limit of {MAX_NAMES:,} characters")
        if isinstance(leaf, str):
            if tag := fold(leaf):
                features[f"{path}={tag}"] = 1
        elif number := to_number(leaf, "."):
            features[f"#{path}"] = number


def _leaves(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise ValueError(f"values are nested more than {MAX_DEPTH} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(f"{path}.{to_text(key).encode(errors='replace').decode()}", item, depth + 1)
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            yield from _leaves(path if isinstance(item, str) else f"{path}.{position}", item, depth + 1)
    else:
        yield path, value
