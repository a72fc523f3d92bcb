from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..engine.engine import Engine

def export_model(engine: Engine, types: dict[str, str]) -> tuple[dict[str, Any], list[Any], dict[str, bytes]]: ...
def restore_model(
    engine: Engine, types: dict[str, str], labels: list[Any], arrays: Mapping[str, Callable[[], Iterable[Any]]]
) -> None: ...
def hash_keys(kinds: Any, lengths: Any, data: Any) -> bytes: ...
