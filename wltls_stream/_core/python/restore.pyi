from collections.abc import Iterable
from typing import Any

from .engine import Engine

def restore(settings: dict[str, Any], labels: list[Any], columns: dict[str, Iterable[Any]]) -> Engine: ...
