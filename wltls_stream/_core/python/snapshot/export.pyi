from typing import Any

from ..engine import Engine

def export(engine: Engine, types: dict[str, str]) -> tuple[dict[str, Any], list[Any], dict[str, bytes]]: ...
