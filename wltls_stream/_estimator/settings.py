"""Validates the estimators' parameters. Each check returns a plain Python value or raises an error that names it."""

import math
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any, get_args

from .._core.bindings.engine.engine import ASSIGNMENTS, LOSSES
from .parameter_types import Kind, StringKind

STRING_KINDS, COLUMN_KINDS = get_args(StringKind), get_args(Kind)
MUTABLE = frozenset({"loss", "top_k", "max_size", "forgetting", "precision"})


def whole_number(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r:.80}")
    if not minimum <= int(value) <= maximum:
        limit = f"at least {minimum}" if int(value) < minimum else f"at most {maximum}"
        raise ValueError(f"{name} must be {limit}, not {value}")
    return int(value)


def checked_threads(threads: Any) -> int:
    """Return a number of threads, where -1 stands for the cores that this process may use."""
    threads = whole_number("threads", threads, maximum=256)
    if threads == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise ValueError(f"threads must be at least 1, or -1 for all cores, not {threads}")
    return threads


def real_number(name: str, value: Any, minimum: float, below: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r:.80}")
    if not minimum <= value < below:  # type: ignore[operator]
        raise ValueError(f"{name} must be at least {minimum} and below {below}, not {value}")
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | getattr(sys.modules.get("numpy"), "bool_", bool)):
        raise TypeError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.80}")
    return choices[choices.index(value)]


def is_river_loss(loss: object) -> bool:
    # Importing River's losses takes most of a second, and a caller who has one has imported them already.
    module = sys.modules.get("river.optim.losses")
    return module is not None and isinstance(loss, module.BinaryLoss)


def checked_loss(loss: Any) -> Any:
    if isinstance(loss, str):
        return one_of("loss", loss, LOSSES)
    other_river_loss = type(loss).__module__ == "river.optim.losses" and not is_river_loss(loss)
    if other_river_loss or isinstance(loss, type) or not callable(loss):
        raise TypeError(f"loss must be a name, an instance of a River BinaryLoss or a function L(z), not {loss!r:.80}")
    return loss


def checked_columns(columns: Any) -> Any:
    if isinstance(columns, str):
        return one_of("columns", columns, STRING_KINDS)
    if not isinstance(columns, Mapping):
        raise TypeError(f'columns must be None, "auto", a kind or a dict of kinds, not {columns!r:.80}')
    kinds = {}
    for name, kind in columns.items():
        plain = (
            str.__str__(name) if isinstance(name, str) else whole_number("a name in columns that is no string", name)
        )
        kinds[plain] = one_of(f"the kind of {name!r:.80} in columns", kind, COLUMN_KINDS)
    return kinds


def checked(name: str, value: Any) -> Any:
    """Return one parameter's value as a plain Python one, or raise an error that names the parameter."""
    match name:
        case "top_k" | "max_size" | "seed" | "paper_classes" | "columns" | "precision" if value is None:
            return None
        case "width" | "paper_classes":
            return whole_number(name, value, 2, 2**31 - 1)
        case "loss":
            return checked_loss(value)
        case "columns":
            return checked_columns(value)
        case "rerank":
            return whole_number(name, value, 0)
        case "idf":
            return true_or_false(name, value)
        case "top_k":
            return min(whole_number(name, value, 1), sys.maxsize)
        case "max_size":
            if real_number(name, value, 0, math.inf) == 0:
                raise ValueError("max_size must be above 0 MiB, or None for no limit")
            return real_number(name, value, 0, math.inf)
        case "forgetting":
            return float(real_number(name, value, 0, 1))
        case "assignment":
            return one_of(name, value, ASSIGNMENTS)
        case "precision":
            return checked_precision(value, is_optional=False)
        case "seed":
            return whole_number(name, value)
    raise TypeError(f"there is no parameter {name!r:.80}")


def checked_settings(**parameters: Any) -> dict[str, Any]:
    """Validate all parameters and their combination. The result has the extra key `tags` only for a tagger."""
    settings = {"tags": True} if true_or_false("tags", parameters.pop("tags", False)) else {}
    settings |= {name: checked(name, value) for name, value in parameters.items()}
    if settings["paper_classes"] and (settings["rerank"] or settings["idf"]):
        raise ValueError("paper_classes is the paper's recipe, which needs rerank=0 and idf=False")
    if settings["paper_classes"] and settings["columns"] is not None:
        raise ValueError("paper_classes is the paper's recipe, which takes finished features and needs columns=None")
    return settings


class Setting:
    """A descriptor for an estimator's parameter. The value lives only in the engine, so the two cannot disagree."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        value = model._engine.settings[self.name]
        return value.copy() if type(value) is dict else value  # Editing the engine's dict would bypass validation.

    def __set__(self, model: Any, value: Any) -> None:
        if self.name not in MUTABLE:
            raise AttributeError(f"{self.name} is fixed when a model is made, and cannot change on a trained one")
        model._engine.configure({self.name: checked(self.name, value)})


def checked_precision(value: Any, is_optional: bool = True) -> float:
    """Validate a target precision. An optional one may be `None` or 0, which the core takes to mean no target."""
    if value is None and is_optional:
        return 0.0
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"precision must be a number, not {value!r:.80}")
    if not (0 < (precision := float(value)) < 1 or (precision == 0 and is_optional)):
        raise ValueError(f"precision must be above 0 and below 1, such as 0.95, not {value!r:.80}")
    return precision
