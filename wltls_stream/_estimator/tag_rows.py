"""A batch's tags: a collection for each row, or a table of indicators with a column for each tag."""

import itertools
from typing import Any

import numpy as np

from .._core.python.errors import in_row
from . import frames

TABLE = "a table y has a column of zeros and ones for each tag"


def tag_rows(y: Any) -> list[Any]:
    if frames.is_frame(y):
        try:
            table, names = frames.frame_values(y)
        except (TypeError, ValueError):
            raise ValueError(f"{TABLE}; for a column of lists, give that column itself") from None
        return indicated(table, names)
    if getattr(y, "ndim", 1) != 2:
        return frames.as_list(y, "y")
    if y.dtype.kind not in frames.NUMERIC_KINDS:
        return y.tolist()
    return indicated(y, list(range(y.shape[1])))


def indicated(table: Any, names: list[Any]) -> list[list[Any]]:
    from scipy import sparse  # It is slow to import.

    frames.check_distinct(names, "y")
    matrix = sparse.csr_array(table, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for at in np.flatnonzero(matrix.data != 1)[:1]:
        found = f"{matrix.data[at]:g} for {names[matrix.indices[at]]!r:.80}"
        cause = f"{TABLE}, and this has {found}; or give a list of sets"
        raise in_row(ValueError(cause), int(np.searchsorted(matrix.indptr, at, "right")) - 1)
    tags = [names[column] for column in matrix.indices.tolist()]
    return [tags[start:end] for start, end in itertools.pairwise(matrix.indptr.tolist())]
