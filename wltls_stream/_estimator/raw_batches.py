"""Reading a batch of raw input: lists, series, frames and arrays as the core's records."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._core.python.records import Records
from . import frames

VALUES_AT_ONCE = 200_000  # A table's values are Python objects only so many at a time.

Recipe = Callable[[Any], Any] | None


def is_table(X: Any) -> bool:
    return frames.is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)


def parts_of(X: Any) -> Iterator[tuple[list[Any], list[list[Any]], int]]:
    """Yield the names of a table's columns, their values, and the number of rows, for a few rows at a time."""
    is_pandas = nw.dependencies.is_pandas_like_dataframe(X)
    table: Any = X if is_pandas or isinstance(X, np.ndarray) else nw.from_native(X, eager_only=True)
    names = list(getattr(table, "columns", range(table.shape[1])))
    frames.check_distinct(names)
    step = max(64, VALUES_AT_ONCE // max(1, len(names)))
    for start in range(0, len(table), step):
        part = (table.iloc if is_pandas else table)[start : start + step]
        if isinstance(part, np.ndarray):
            columns = [list(column) if column.dtype.kind in "mM" else column.tolist() for column in part.T]
        else:
            columns = [c.tolist() for _, c in part.items()] if is_pandas else [c.to_list() for c in part.iter_columns()]
        yield names, columns, len(part)


def rows_of(X: Any) -> Iterable[Any]:
    """Each row as `learn_one` takes it."""
    if is_table(X):
        return (
            dict(zip(names, row, strict=True))
            for names, columns, n_rows in parts_of(X)
            for row in (zip(*columns, strict=True) if names else [()] * n_rows)
        )
    if frames.is_sparse(X):
        raise TypeError("a sparse X holds finished features, which need a model with columns=None")
    if nw.dependencies.is_into_series(X):  # A missing text is an empty one.
        missing = nw.from_native(X, series_only=True).is_null().to_list()
        return ["" if is_missing else x for x, is_missing in zip(frames.as_list(X, "X"), missing, strict=True)]
    return ["" if x is None or (type(x) is float and x != x) else x for x in frames.as_list(X, "X")]


def as_records(X: Any, columns: Any, recipe: Recipe) -> Records:
    records = Records(columns)
    if recipe is not None:
        records.add_rows(frames.by_row(recipe, rows_of(X)))
    elif is_table(X):
        for part in parts_of(X):
            records.add_table(*part)
    else:
        records.add_rows(rows_of(X))
    return records
