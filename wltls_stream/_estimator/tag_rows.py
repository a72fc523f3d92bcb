"""Reads a batch's tags, given as a collection for each row or as an indicator table with a column for each tag."""

import itertools
from typing import Any

import numpy as np

from .._core.bindings.errors import in_row
from . import frames

TABLE_HINT = "a table y has a column of zeros and ones for each tag"


def tag_rows(y: Any) -> list[Any]:
    if frames.is_frame(y):
        try:
            table, names = frames.frame_values(y)
        except (TypeError, ValueError):
            raise ValueError(f"{TABLE_HINT}; for a column of lists, give that column itself") from None
        return tags_from_indicators(table, names)
    if getattr(y, "ndim", 1) != 2:
        return frames.as_list(y, "y")
    if y.dtype.kind not in frames.NUMERIC_KINDS:
        return y.tolist()
    return tags_from_indicators(y, list(range(y.shape[1])))


def tags_from_indicators(table: Any, names: list[Any]) -> list[list[Any]]:
    from scipy import sparse  # SciPy is slow to import.

    frames.check_distinct(names, "y")
    matrix = sparse.csr_array(table, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (matrix.data != 1).any():
        position = np.argmax(matrix.data != 1)
        found = f"{matrix.data[position]:g} for {names[matrix.indices[position]]!r:.80}"
        cause = f"{TABLE_HINT}, and this has {found}; or give a list of sets"
        raise in_row(ValueError(cause), int(np.searchsorted(matrix.indptr, position, "right")) - 1)
    tags = [names[column] for column in matrix.indices.tolist()]
    return [tags[start:end] for start, end in itertools.pairwise(matrix.indptr.tolist())]
