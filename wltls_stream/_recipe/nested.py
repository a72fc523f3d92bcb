"""The numbers and strings inside JSON lists and objects."""

from collections.abc import Mapping
from typing import Any

from .cells import Features, fold, to_text
from .numbers import to_number

MAX_DEPTH = 16


def flatten(path: str, value: Any, features: Features, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"values are nested more than {MAX_DEPTH} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, item in value.items():
            flatten(f"{path}.{to_text(key).encode(errors='replace').decode()}", item, features, depth + 1)
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            flatten(path if isinstance(item, str) else f"{path}.{position}", item, features, depth + 1)
    elif isinstance(value, str):
        if tag := fold(value):
            features[f"{path}={tag}"] = 1
    elif number := to_number(value, "."):
        features[f"#{path}"] = number
