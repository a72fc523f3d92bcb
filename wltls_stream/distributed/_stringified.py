"""Notice where Dask has turned a frame's objects into strings, which it does by default."""

import re
import warnings
from collections.abc import Hashable
from typing import Any

from .._estimator import internal_api
from .._recipe import is_spelled_vector
from ..classifier import WLTLSClassifier

EXPLANATION = "Dask turns objects into text unless dataframe.convert-string is False"
PRINTED_CONTAINER = re.compile(r"[\[{]\s*([\]}]|(['\[{(]|-?[0-9.]+(?=[\s,:\]}])|np\.).*[\]}])", re.DOTALL)


def stringified_vector_error(model: WLTLSClassifier, frame: Any) -> str | None:
    """Return an error message if Dask has turned a column's arrays into strings, and otherwise None."""
    given = model.columns if isinstance(model.columns, dict) else {}
    for name, column in frame.items():
        first = next(iter(column.dropna()), None) if given.get(name, "vector") in ("auto", "vector") else None
        if isinstance(first, str) and "." in first and is_spelled_vector(first):
            return f"column {name!r:.80} has vectors as text ({EXPLANATION})"
    return None


def check_not_stringified(model: WLTLSClassifier, frame: Any) -> None:
    """Refuse a column whose lists or dicts Dask has turned into strings. A recipe parses such strings itself."""
    given = model.columns if isinstance(model.columns, dict) else {}
    if model.columns is None or internal_api.recipe_of(model):
        return
    for name, column in frame.items():
        first = column.dropna().head(20).tolist() if given.get(name, "auto") in ("auto", "nested") else []
        if first and all(map(_is_printed_container, first)):
            raise ValueError(
                f"column {name!r:.80} has lists or dicts as text ({EXPLANATION}); if it is text, give it that kind"
            )


def _is_printed_container(value: Any) -> bool:
    """Whether a value is a list, a set, a dict or an array as Python prints it. JSON has double quotes instead."""
    return isinstance(value, str) and PRINTED_CONTAINER.fullmatch(value) is not None


def check_labels_not_stringified(model: WLTLSClassifier, data: Any, label: Hashable) -> None:
    """Refuse the text "7" where the model has the class 7, and warn if a new model's labels all look like that."""
    import dask
    import pandas

    if not isinstance(data[label].dtype, pandas.StringDtype) or dask.config.get("dataframe.convert-string") is False:
        return
    if any(isinstance(known, str) for known in model.classes):
        return
    first = data[label].partitions[0].dropna().map_partitions(pandas.Series.head, 1000).compute().tolist()
    if first and all(re.fullmatch("0|-?[1-9][0-9]*|True|False", text) for text in first):
        cause = f"column {label!r:.80} has numbers as text ({EXPLANATION})"
        if model.classes:
            raise TypeError(f"{cause}, and the model's classes are not text; convert the column with astype")
        warnings.warn(f"{cause}; the classes will be text, unless you convert it with astype", stacklevel=3)
