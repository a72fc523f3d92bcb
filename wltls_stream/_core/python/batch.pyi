from typing import Any

import numpy as np

from .engine import Engine
from .matrix import Matrix

def best_labels(engine: Engine, matrix: Matrix, k: int, probabilities: np.ndarray | None = None) -> list[Any]: ...
def all_probabilities(engine: Engine, matrix: Matrix) -> tuple[list[Any], np.ndarray]: ...
