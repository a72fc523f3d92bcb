from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..engine import Engine

def restore(
    engine: Engine, types: dict[str, str], labels: list[Any], arrays: Mapping[str, Callable[[], Iterable[Any]]]
) -> None: ...
