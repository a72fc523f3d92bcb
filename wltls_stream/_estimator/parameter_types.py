"""The types of the parameters that take one of a few names, so that an editor catches a misspelt one."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

LossName = Literal["exponential", "squared", "log", "hinge", "squared_hinge", "hamming"]
Loss = LossName | Callable[..., Any]
Assignment = Literal["balanced", "greedy", "random"]
StringKind = Literal["auto", "text", "words", "category"]
Kind = Literal[StringKind, "number", "date", "nested", "vector", "ignore"]
Columns = StringKind | Mapping[Any, Kind] | None
