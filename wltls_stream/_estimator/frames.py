"""Converts a batch's numeric features, labels, tags and weights from frames, matrices and arrays to the core's form."""

import collections
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._core.bindings.errors import in_row
from .._core.bindings.inputs.inputs import FeatureMatrix, parse_feature_value, parse_weight

NUMERIC_KINDS = "biuf"
TABLE_HINT = "a table y has a column of zeros and ones for each tag"


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def is_frame(X: Any) -> bool:
    return not (isinstance(X, np.ndarray | list) or is_sparse(X)) and nw.dependencies.is_into_dataframe(X)


def map_rows(convert: Callable[[Any], Any], values: Iterable[Any], rows: np.ndarray | None = None) -> Iterator[Any]:
    """Like `map`, but an error names its row: the value's index, or that index's entry in `rows`."""
    for row, value in enumerate(values):
        try:
            yield convert(value)
        except (TypeError, ValueError) as error:
            raise in_row(error, row if rows is None else rows[row]) from None


def as_numbers(values: np.ndarray, name: Any, rows: np.ndarray | None = None) -> np.ndarray:
    """Convert one column to numbers, by the rules that apply to the values of a single example."""
    if values.dtype.kind in NUMERIC_KINDS and values.ndim == 1:
        return values
    return np.fromiter(map_rows(functools.partial(parse_feature_value, name), values, rows), np.float64, len(values))


def column_values(column: nw.Series[Any]) -> np.ndarray:
    """Convert a column to NumPy, avoiding pyarrow's conversion, which fills a dictionary column's nulls with values."""
    return np.fromiter(column.to_list(), object, len(column)) if column.null_count() else column.to_numpy()


def sparse_frame_values(X: Any) -> Any:
    """Return a pandas frame that has sparse columns as a sparse matrix. A NaN fill value is an absent feature."""
    import pandas
    from scipy import sparse

    rows, values = [], []
    for name, column in X.items():
        array = column.array
        if hasattr(array, "sp_index") and (pandas.isna(array.fill_value) or array.fill_value == 0):
            rows.append(array.sp_index.to_int_index().indices)
            values.append(as_numbers(array.sp_values, name, rows[-1]))
        else:
            dense = as_numbers(column.to_numpy(), name)
            rows.append(np.flatnonzero(dense))
            values.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_array((np.concatenate(values, dtype=np.float64), np.concatenate(rows), starts), X.shape)


def frame_values(X: Any) -> tuple[Any, list[Any]]:
    """Return a frame's values as a dense or sparse matrix, and its column names."""
    if nw.dependencies.is_pandas_dataframe(X):
        names = list(X.columns)
        if any(hasattr(dtype, "fill_value") for dtype in X.dtypes):
            return sparse_frame_values(X), names
        if all(isinstance(dtype, np.dtype) and dtype.kind in NUMERIC_KINDS for dtype in X.dtypes):
            return X.to_numpy(np.float64), names
        columns = [column.to_numpy() for _, column in X.items()]
    else:
        frame = nw.from_native(X, eager_only=True)
        names, columns = frame.columns, list(map(column_values, frame.iter_columns()))
    values = np.empty((len(X), len(names)))
    for index, column in enumerate(columns):
        values[:, index] = as_numbers(column, names[index])
    return values, names


def as_matrix(X: Any, largest: float) -> FeatureMatrix:
    """Check a whole batch, and return it as the core reads it."""
    if is_frame(X):
        return numbers_as_matrix(*frame_values(X), largest)
    if not (isinstance(X, np.ndarray) or is_sparse(X)):
        raise TypeError(
            f"X must be a data frame, a SciPy sparse matrix or a NumPy array, not a {type(X).__name__};"
            ' for raw text and records, make the model with columns="auto"'
        )
    return numbers_as_matrix(X, None, largest)


def check_distinct(names: list[Any], table: str = "X") -> None:
    if len(set(names)) < len(names):
        name = collections.Counter(names).most_common(1)[0][0]
        raise ValueError(f"{table} has several columns named {name!r:.80}")


def numbers_as_matrix(X: Any, names: list[Any] | None, largest: float) -> FeatureMatrix:
    """Check a dense or sparse 2-D array, whose values may not exceed `largest` in magnitude, and wrap it."""
    check_distinct(names or [])
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, not {X.ndim}")
    n_rows, n_columns = X.shape
    indices = starts = None
    if is_sparse(X):
        if X.dtype.kind not in NUMERIC_KINDS or n_columns >= 2**31:
            raise TypeError(
                f"a sparse X must hold real numbers in fewer than 2**31 columns, not {X.dtype} in {n_columns}"
            )
        X = X.tocsr()
        starts = X.indptr.astype(np.int64)
        values, indices = X.data[: starts[-1]], X.indices[: starts[-1]]
        if len(indices) and not 0 <= indices.min() <= indices.max() < n_columns:
            raise ValueError("X is not a valid sparse matrix: it has a column index outside its shape")
        indices = np.ascontiguousarray(indices, np.int32)
    elif X.dtype.kind not in NUMERIC_KINDS and X.size:
        columns = X.T if np.ma.isMaskedArray(X) else np.asarray(X).T
        values = np.column_stack([as_numbers(column, index) for index, column in enumerate(columns)])
    else:
        values = np.ma.filled(X.astype(np.float64), np.nan) if np.ma.isMaskedArray(X) else X
    values = np.ascontiguousarray(values, np.float64).reshape(-1)
    matrix = FeatureMatrix(n_rows, n_columns, values, indices, starts, names)
    matrix.check_values(largest, names or range(n_columns))
    return matrix


def as_list(values: Any, name: str) -> list[Any]:
    is_sequence = hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping | Set)
    if not is_sequence or getattr(values, "ndim", 1) != 1:
        raise TypeError(f"{name} must be a series, an array or a list with one value for each row")
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":  # `tolist` turns some dates into integers.
        return list(values)
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def as_weights(w: Any, n_rows: int) -> np.ndarray:
    if not hasattr(w, "__len__"):
        return np.full(n_rows, parse_weight(w))
    return np.fromiter(map_rows(parse_weight, as_list(w, "w")), np.float64)


def as_tags(y: Any) -> list[Any]:
    """Return each row's tags, given as a collection for each row or as a table with a column for each tag."""
    if is_frame(y):
        try:
            table, names = frame_values(y)
        except (TypeError, ValueError):
            raise ValueError(f"{TABLE_HINT}; for a column of lists, give that column itself") from None
        return tags_from_indicators(table, names)
    if getattr(y, "ndim", 1) != 2:
        return as_list(y, "y")
    if y.dtype.kind not in NUMERIC_KINDS:
        return y.tolist()
    return tags_from_indicators(y, list(range(y.shape[1])))


def tags_from_indicators(table: Any, names: list[Any]) -> list[list[Any]]:
    from scipy import sparse  # SciPy is slow to import.

    check_distinct(names, "y")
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
