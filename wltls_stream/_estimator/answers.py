"""A batch's answers, in the kind of frame or array that the batch came in."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .frames import NUMERIC_KINDS, is_frame
from .tag_answers import Tags


def template(X: Any) -> Any:
    """A series of texts is answered as a frame would be."""
    return nw.from_native(X, series_only=True).to_frame().to_native() if nw.dependencies.is_into_series(X) else X


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """Numbers of one type get their dtype. Anything else stays as it is, in an array of objects."""
    kinds = set(map(type, labels))
    if len(kinds) == 1 and (kinds <= {int, float, bool} or issubclass(kinds.pop(), np.number | np.bool_)):
        typed = np.array(labels)
        if typed.dtype.kind in NUMERIC_KINDS and (typed.dtype.kind == "f") == isinstance(
            labels[0], float | np.floating
        ):
            return typed
    return np.fromiter(labels, object, len(labels))


def native_column(X: Any, name: str | None, values: np.ndarray) -> Any:
    library = nw.get_native_namespace(nw.from_native(X, eager_only=True))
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
    """Polars and Arrow have no column of dicts, so they get lists."""
    if is_frame(X) and not nw.dependencies.is_pandas_like_dataframe(X):
        library = nw.get_native_namespace(nw.from_native(X, eager_only=True))
        is_text = all(isinstance(tag, str) for tags in rows for tag in tags)
        return nw.new_series("", rows, nw.List(nw.String()) if is_text else None, backend=library).to_native()
    return labels_like(X, [Tags(dict.fromkeys(tags, True)) for tags in rows])


def frame_like(X: Any, columns: dict[str, np.ndarray]) -> Any:
    library = nw.get_native_namespace(nw.from_native(X, eager_only=True))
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
        library = nw.get_native_namespace(nw.from_native(X, eager_only=True))
        columns = library.Index(label_array(classes), tupleize_cols=False)
        return library.DataFrame(probabilities, index=X.index, columns=columns, copy=False)
    names = [str(label) for label in classes]
    if len(set(names)) < len(names):
        raise ValueError("this kind of frame names its columns with text, and two labels have the same text; use top_k")
    return frame_like(X, dict(zip(names, probabilities.T, strict=True)))


def ranking_like(X: Any, labels: list[Any], probabilities: np.ndarray) -> Any:
    if not is_frame(X):
        return label_array(labels).reshape(probabilities.shape), probabilities
    k = probabilities.shape[1]
    columns = {}
    for place in range(k):
        columns[f"label_{place + 1}"] = label_array(labels[place::k])
        columns[f"probability_{place + 1}"] = probabilities[:, place]
    return frame_like(X, columns)
