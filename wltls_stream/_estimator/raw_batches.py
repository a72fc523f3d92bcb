"""Converts lists, series, frames and arrays of raw input (text, records and vectors) to the core's `RecordBatch`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._core.bindings.inputs.inputs import RecordBatch
from .._core.bindings.values import floats
from . import frames
from .embedded_input import EmbeddedInput

VALUES_PER_CHUNK = 200_000  # Larger chunks need fewer calls, but hold more Python objects in memory at once.

Recipe = Callable[[Any], Any] | None  # It converts each row, and may be an `EmbeddedInput`.


def is_table(X: Any) -> bool:
    return frames.is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)


def are_vectors(X: Any, columns: Any) -> bool:
    """Return whether each row of X is one vector: X is a numeric 2-D array, and `columns` names no column by index."""
    is_numeric = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in frames.NUMERIC_KINDS
    return is_numeric and not (isinstance(columns, dict) and any(type(name) is int for name in columns))


def values_of(column: nw.Series[Any]) -> list[Any]:
    """Return a column's values as a list. Vectors stay NumPy arrays, which avoid a copy where the frame allows."""
    dtype = column.dtype
    has_floats = isinstance(dtype, nw.Array | nw.List) and dtype.inner.is_float()
    if not (has_floats or (isinstance(dtype, nw.Array) and dtype.inner.is_integer())):
        return column.to_list()
    arrays = iter(column.drop_nulls().to_numpy() if column.null_count() else column.to_numpy())
    return [None if is_missing else next(arrays) for is_missing in column.is_null().to_list()]


def table_chunks(X: Any) -> Iterator[tuple[list[Any], list[list[Any]], int]]:
    """Yield a table in chunks of rows, each as the column names, a list of values per column, and the row count."""
    is_pandas = nw.dependencies.is_pandas_like_dataframe(X)
    table: Any = X if is_pandas or isinstance(X, np.ndarray) else nw.from_native(X, eager_only=True)
    names = list(getattr(table, "columns", range(table.shape[1])))
    frames.check_distinct(names)
    step = max(64, VALUES_PER_CHUNK // max(1, len(names)))
    for start in range(0, len(table), step):
        part = (table.iloc if is_pandas else table)[start : start + step]
        if isinstance(part, np.ndarray):
            columns = [list(column) if column.dtype.kind in "mM" else column.tolist() for column in part.T]
        else:
            columns = [c.tolist() for _, c in part.items()] if is_pandas else [*map(values_of, part.iter_columns())]
        yield names, columns, len(part)


def rows_of(X: Any, columns: Any = None) -> Iterable[Any]:
    """Return the rows of X in the form that `learn_one` takes."""
    if are_vectors(X, columns):
        return X
    if is_table(X):
        return (
            dict(zip(names, row, strict=True))
            for names, values, n_rows in table_chunks(X)
            for row in (zip(*values, strict=True) if names else [()] * n_rows)
        )
    if frames.is_sparse(X):
        raise TypeError("a sparse X holds finished features, which need a model with columns=None")
    if type(X) is not list and nw.dependencies.is_into_series(X):  # A missing text counts as an empty one.
        series = nw.from_native(X, series_only=True)
        values = frames.as_list(X, "X") if nw.dependencies.is_pandas_like_series(X) else values_of(series)
        return ["" if is_missing else x for x, is_missing in zip(values, series.is_null().to_list(), strict=True)]
    return ["" if x is None or (type(x) is float and x != x) else x for x in frames.as_list(X, "X")]


def converted(recipe: Callable[[Any], Any], rows: Iterable[Any]) -> Iterable[Any]:
    return recipe.many(rows) if isinstance(recipe, EmbeddedInput) else frames.map_rows(recipe, rows)


def as_records(X: Any, columns: Any, recipe: Recipe) -> RecordBatch:
    if hasattr(X, "__array__") and len(getattr(X, "shape", ())) == 2 and not (is_table(X) or frames.is_sparse(X)):
        X = np.asarray(X)  # X is a tensor of another library, such as PyTorch.
    records = RecordBatch(columns)
    if recipe is not None:
        records.add_rows(converted(recipe, rows_of(X, columns)))
    elif are_vectors(X, columns):
        records.add_vectors(floats(X))
    elif is_table(X):
        for part in table_chunks(X):
            records.add_table(*part)
    else:
        records.add_rows(rows_of(X))
    return records
