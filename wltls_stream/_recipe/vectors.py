"""Cells that hold vectors."""

import re
from typing import Any

import numpy as np

from .._core.python.values import as_numbers
from .cells import show
from .numbers import means_no_number

_SPELLED = re.compile(r"\s*\[\s*[-+.\d][-+.,\d\seEnaif]*\]\s*")


def is_spelled_vector(text: str) -> bool:
    """As Python, JSON or NumPy writes a list of numbers into a table's cell."""
    return bool(_SPELLED.fullmatch(text))


def to_vector(value: Any) -> np.ndarray | None:
    """None for a missing one."""
    if isinstance(value, str) and is_spelled_vector(value):
        if "..." in value:
            raise ValueError(f"{show(value)} was cut short when it was saved; save it as a list")
        try:
            return np.array(value.strip()[1:-1].replace(",", " ").split(), np.float64)
        except ValueError:
            pass
    elif (found := as_numbers(value)) is not None:
        return np.asarray(found[0])
    elif isinstance(value, list | str | float) and (str(value) == "[]" or means_no_number(str(value).strip())):
        return None
    raise ValueError(f"{show(value)} is not a list of numbers such as [0.25, -1.5]")
