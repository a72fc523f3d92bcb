"""Converts the less common values of a record to the few types that the compiled parser handles."""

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


class ReaderRecord(dict[Any, Any]):
    """A table's row from a `Reader` without `raw=True`. Older programs take it for features, and must get an error."""

    __slots__ = ()


def to_basic_type(value: Any) -> Any:
    """Return a str, float, int, bool, date, time, list or dict, or None for a missing value."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        if value.dtype.kind in "mM":  # `tolist` would turn units finer than microseconds into integers.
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
    if isinstance(value, Set):  # A set's own order differs between processes.
        return sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return list(value)
    advice = (
        "decode it first" if isinstance(value, bytes) else "a value is a string, number, boolean, date, list or dict"
    )
    raise TypeError(f"{value!r:.80} is a {type(value).__name__}; {advice}")


def category_string(value: Any) -> Any:
    """Spell a category as a file would, so that 7, 7.0, "7" and "7.0" are the same category."""
    if isinstance(value, str):
        return value[:-2] if value.endswith(".0") and value[:-2].lstrip("-").isdigit() else value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float):
        return None if value != value else repr(value + 0.0).removesuffix(".0")
    return str(value) if isinstance(value, int) else value


def floats(values: Any) -> Any:
    """Return a NumPy array as floats or doubles with a contiguous last axis, and copy it only if it is not so."""
    numpy = sys.modules["numpy"]
    dtype = numpy.float32 if numpy.can_cast(values.dtype, numpy.float32) else numpy.float64
    if hasattr(values, "mask"):
        values = values.astype(dtype).filled(numpy.nan)
    is_ready = values.dtype == dtype and values.strides[-1] == values.itemsize and values.flags.aligned
    return numpy.asarray(values) if is_ready else numpy.array(values, dtype, order="C")


def as_numbers(value: Any) -> tuple[Any, bool] | None:
    """Return an array or a list of only numbers as a buffer, with whether it is a vector. Otherwise return None."""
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
        # A list of integers is more likely ids, except that all zeros is a common placeholder for a vector.
        is_vector = len(value) >= SHORTEST_VECTOR_LIST and (has_fraction or not any(doubles))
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
    """Return a mapping, or a one-dimensional array of objects, as a dict of columns."""
    if hasattr(x, "items"):
        return dict(x.items())
    if getattr(x, "ndim", None) == 1:
        return dict(enumerate(to_basic_type(x)))
    raise TypeError(f"x must be a string, a dict of columns or a vector of numbers, not a {type(x).__name__}")
