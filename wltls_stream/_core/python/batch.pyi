from typing import Any

import numpy as np

from .engine import Engine
from .source import Source

def best_labels(engine: Engine, source: Source, k: int, probabilities: np.ndarray | None = None) -> list[Any]: ...
def all_probabilities(engine: Engine, source: Source) -> tuple[list[Any], np.ndarray]: ...
