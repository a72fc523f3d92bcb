"""Converts a batch's predictions to the kind of container, frame or array, that the input came in."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .frames import NUMERIC_KINDS, is_frame
from .tag_answers import Tags


def series_to_frame(X: Any) -> Any:
    """Wrap a series in a frame, so that both kinds of input get the same kind of output."""
    return nw.from_native(X, series_only=True).to_frame().to_native() if nw.dependencies.is_into_series(X) else X


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """Return the labels as a numeric array if they all have one type and fit its dtype, or else as an object array."""
    types = set(map(type, labels))
    if len(types) == 1 and (types <= {int, float, bool} or issubclass(types.pop(), np.number | np.bool_)):
        typed = np.array(labels)
        are_floats = isinstance(labels[0], float | np.floating)  # NumPy turns some large integers into floats.
        if typed.dtype.kind in NUMERIC_KINDS and (typed.dtype.kind == "f") == are_floats:
            return typed
    return np.fromiter(labels, object, len(labels))


def library_of(X: Any) -> Any:
    return nw.get_native_namespace(nw.from_native(X, eager_only=True))


def native_column(X: Any, name: str | None, values: np.ndarray) -> Any:
    """Return the values as a series of the frame X's library, with X's index if it has one."""
    library = library_of(X)
    is_text = values.dtype == object and set(map(type, values)) <= {str, np.str_, type(None)}
    if nw.dependencies.is_pandas_like_dataframe(X):
        return library.Series(values, index=X.index, name=name, dtype=None if is_text else values.dtype)
    items = values.tolist() if values.dtype == object else values
    if nw.dependencies.is_polars_dataframe(X) and values.dtype == object:
        return library.Series(name or "", items, dtype=library.String if is_text else library.Object)
    return nw.new_series(name or "", items, backend=library).to_native()


def labels_like(X: Any, labels: list[Any]) -> Any:
    return native_column(X, None, label_array(labels)) if is_frame(X) else label_array(labels)


def tags_like(X: Any, rows: list[list[Any]]) -> Any:
    """Return each row's tags as a `Tags` dict, or as a list for Polars and Arrow, which have no column of dicts."""
    if is_frame(X) and not nw.dependencies.is_pandas_like_dataframe(X):
        is_text = all(isinstance(tag, str) for tags in rows for tag in tags)
        return nw.new_series("", rows, nw.List(nw.String()) if is_text else None, backend=library_of(X)).to_native()
    return labels_like(X, [Tags(dict.fromkeys(tags, True)) for tags in rows])


def frame_like(X: Any, columns: dict[str, np.ndarray]) -> Any:
    library = library_of(X)
    if nw.dependencies.is_pandas_like_dataframe(X):
        return library.concat([native_column(X, *column) for column in columns.items()] or [X[[]]], axis=1)
    series = {
        name: nw.from_native(native_column(X, name, values), series_only=True) for name, values in columns.items()
    }
    return nw.from_dict(series, backend=library).to_native()


def probabilities_like(X: Any, classes: list[Any], probabilities: np.ndarray) -> Any:
    if not is_frame(X):
        return probabilities
    if nw.dependencies.is_pandas_like_dataframe(X):
        library = library_of(X)
        columns = library.Index(label_array(classes), tupleize_cols=False)
        return library.DataFrame(probabilities, index=X.index, columns=columns, copy=False)
    names = [str(label) for label in classes]
    if len(set(names)) < len(names):
        raise ValueError("this kind of frame names its columns with text, and two labels have the same text; use top_k")
    return frame_like(X, dict(zip(names, probabilities.T, strict=True)))


def ranking_like(X: Any, labels: list[Any], probabilities: np.ndarray) -> Any:
    """Return the top k labels of each row, given in row-major order, with their probabilities."""
    if not is_frame(X):
        return label_array(labels).reshape(probabilities.shape), probabilities
    k = probabilities.shape[1]
    columns = {}
    for rank in range(k):
        columns[f"label_{rank + 1}"] = label_array(labels[rank::k])
        columns[f"probability_{rank + 1}"] = probabilities[:, rank]
    return frame_like(X, columns)
