from typing import Any

from .engine import Engine

def export(engine: Engine) -> tuple[dict[str, Any], list[Any], list[bytes]]: ...
