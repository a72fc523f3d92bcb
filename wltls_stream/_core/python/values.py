"""The less usual values of a record, as the few types that the compiled reader knows."""

import array
import datetime
import decimal
import math
import numbers
import sys
import uuid
from collections.abc import Mapping, Set
from typing import Any

SHORTEST_VECTOR_LIST = 16  # A shorter list is more likely a few separate values.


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


def floats(values: Any) -> Any:
    """A NumPy array of numbers as floats or doubles whose last axis is contiguous. If it is so, it is not copied."""
    numpy = sys.modules["numpy"]
    dtype = numpy.float32 if numpy.can_cast(values.dtype, numpy.float32) else numpy.float64
    if hasattr(values, "mask"):
        values = values.astype(dtype).filled(numpy.nan)
    is_ready = values.dtype == dtype and values.strides[-1] == values.itemsize and values.flags.aligned
    return numpy.asarray(values) if is_ready else numpy.array(values, dtype, order="C")


def as_numbers(value: Any) -> tuple[Any, bool] | None:
    """If the value is an array or a list of numbers alone, return them as a buffer, and whether they are a vector."""
    if isinstance(value, list | tuple):
        if not (value and isinstance(value[0], numbers.Real | None)):
            return None
        types = set(map(type, value))
        if not all(issubclass(one, numbers.Real | None) and one.__name__ != "timedelta64" for one in types):
            return None
        try:
            doubles = array.array("d", [math.nan if x is None else x for x in value] if type(None) in types else value)
        except OverflowError:
            raise ValueError("it has a value that is not finite") from None
        has_fraction = any(not issubclass(one, numbers.Integral | None) for one in types)
        is_vector = len(value) >= SHORTEST_VECTOR_LIST and (has_fraction or not any(doubles))  # Zeros stand in for one.
        return None if types == {type(None)} else (doubles, is_vector)
    if not (isinstance(value, array.array) or (hasattr(value, "__array__") and len(getattr(value, "shape", [0])))):
        return None
    import numpy

    found = numpy.asanyarray(value)
    if found.dtype.kind not in "biuf":
        return None
    if found.ndim != 1:
        raise ValueError(f"it is an array of shape {found.shape}, and a vector has one dimension")
    return floats(found), True


def as_record(x: Any) -> dict[Any, Any]:
    if getattr(x, "are_finished_features", False):
        raise TypeError("x holds a Reader's finished features, but the model takes raw rows; use Reader(..., raw=True)")
    if hasattr(x, "items"):
        return dict(x.items())
    if getattr(x, "ndim", None) == 1:
        return dict(enumerate(usual(x)))
    raise TypeError(f"x must be a string, a dict of columns or a vector of numbers, not a {type(x).__name__}")
