from typing import Any

import numpy as np

from .engine import Engine
from .source import Source

def best_labels(
    engine: Engine, source: Source, rows: range, k: int, probabilities: np.ndarray | None = None, precision: float = ...
) -> list[Any]: ...
def rankings_among(
    engine: Engine, source: Source, among: Any, k: int, precision: float
) -> list[list[tuple[Any, float]]]: ...
def all_probabilities(engine: Engine, source: Source) -> tuple[list[Any], np.ndarray]: ...
