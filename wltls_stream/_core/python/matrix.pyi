from collections.abc import Sequence
from typing import Any, final

import numpy as np

from .source import Source

@final
class Matrix(Source):
    def __new__(
        cls,
        n_rows: int,
        n_columns: int,
        values: np.ndarray,
        indices: np.ndarray | None,
        starts: np.ndarray | None,
        names: Sequence[Any] | None,
    ) -> Matrix: ...
    def check_values(self, largest: float, names: Sequence[Any]) -> None: ...
