from collections.abc import Sequence
from typing import Any, final

import numpy as np

@final
class Matrix:
    def __new__(
        cls,
        n_rows: int,
        n_columns: int,
        values: np.ndarray,
        indices: np.ndarray | None,
        starts: np.ndarray | None,
        names: Sequence[Any] | None,
    ) -> Matrix: ...
    @property
    def n_rows(self) -> int: ...
    def check_values(self, largest: float, names: Sequence[Any]) -> None: ...
