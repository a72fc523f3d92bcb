"""The less usual values of a record, as the few types that the compiled reader knows."""

import datetime
import decimal
import numbers
import sys
import uuid
from collections.abc import Mapping, Set
from typing import Any


def usual(value: Any) -> Any:
    """Return a str, float, int, bool, date, time, list or dict, or None for a missing value."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        if value.dtype.kind in "mM":  # tolist makes integers of finer units.
            value = value.astype(f"{value.dtype.kind}8[us]")
        value = float(value) if isinstance(value, numpy.floating) else value.tolist()
    if value is None or isinstance(value, str | bool | datetime.date | datetime.time):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):  # Its own order differs between processes.
        return sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return list(value)
    advice = (
        "decode it first" if isinstance(value, bytes) else "a value is a string, number, boolean, date, list or dict"
    )
    raise TypeError(f"{value!r:.80} is a {type(value).__name__}; {advice}")


def spelled(value: Any) -> Any:
    """A category's value as a file would spell it, so that 7, 7.0, "7" and "7.0" are one."""
    if isinstance(value, str):
        return value[:-2] if value.endswith(".0") and value[:-2].lstrip("-").isdigit() else value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float):
        return None if value != value else repr(value + 0.0).removesuffix(".0")
    return str(value) if isinstance(value, int) else value


def as_record(x: Any) -> dict[Any, Any]:
    if getattr(x, "are_finished_features", False):
        raise TypeError("x holds a Reader's finished features, but the model takes raw rows; use Reader(..., raw=True)")
    if hasattr(x, "items"):
        return dict(x.items())
    if getattr(x, "ndim", None) == 1:
        return dict(enumerate(usual(x)))
    raise TypeError(f"x must be a string, a dict of columns or an array of one dimension, not a {type(x).__name__}")
