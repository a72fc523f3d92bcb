"""The finished features that a recipe of version 1 makes of a cell. They are frozen: stored models depend on them."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

from .._storage.tokenizer_v1 import count_tokens
from .cells import Features, fold, normalize, to_text
from .numbers import to_number

KINDS_V1 = ("text", "number", "category", "nested", "ignore")
MAX_SPREADS = 5.0  # Scaled numbers are clipped here, so that an outlier does not outweigh the rest of its row.
MAX_DEPTH = 16
MAX_NAME_CHARACTERS = 32_000_000  # Each feature's name repeats the keys above it, so a small value can have huge names.


def word_counts(text: str) -> Features:
    return count_tokens(text if text.isascii() else normalize("NFKC", text))


def cell_features(
    column: str, kind: str, value: Any, decimal: str | None, scale: list[float] | None, prefix_words: bool
) -> Features:
    """`scale` is a number column's `[centre, spread, *bin_edges]`. `prefix_words` names each word `column:word`."""
    if kind == "text":
        counts = word_counts(to_text(value))
        return {f"{column}:{word}": count for word, count in counts.items()} if prefix_words else counts
    if kind == "category":
        return {f"{column}={category}": 1} if (category := fold(to_text(value))) else {}
    if kind == "nested":
        return _nested_features(column, value)
    if (number := to_number(value, decimal)) is None:
        return {}
    scaled = max(-MAX_SPREADS, min((number - scale[0]) / scale[1], MAX_SPREADS)) if scale else number
    features = {f"#{column}": scaled} if scaled else {}
    if scale and len(scale) > 2:
        features[f"{column}#{bisect_right(scale, number, 2) - 2}"] = 1
    return features


def _nested_features(column: str, value: Any) -> Features:
    features: Features = {}
    size = 0
    for path, leaf in _leaves(column, value, 0):
        if (size := size + len(path)) > MAX_NAME_CHARACTERS:
            raise ValueError(f"its keys, repeated for each value, pass the limit of {MAX_NAME_CHARACTERS:,} characters")
        if isinstance(leaf, str):
            if tag := fold(leaf):
                features[f"{path}={tag}"] = 1
        elif number := to_number(leaf, "."):
            features[f"#{path}"] = number
    return features


def _leaves(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Yield each number or string with its dotted path. A string's path leaves out its position in a list."""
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
