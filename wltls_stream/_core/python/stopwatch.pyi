from typing import Any

from .engine import Engine

def time_kernels(engine: Engine, x: Any, repeats: int) -> dict[str, float]: ...
