from typing import Any, final

import numpy as np

from .engine import Engine
from .matrix import Matrix

@final
class Lesson:
    def __new__(cls, engine: Engine, matrix: Matrix, y: list[Any], weights: np.ndarray) -> Lesson: ...
    @property
    def rows_learned(self) -> int: ...
    def learn(self) -> None: ...

def check_labels(y: list[Any]) -> None: ...
