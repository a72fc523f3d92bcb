"""Decoding losses as functions of NumPy arrays. The built-in ones also have compiled twins, which decoding uses."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

LARGEST_COST = 1e30  # The costs of a whole path still add up in single precision.


def is_river_loss(loss: object) -> bool:
    # Whoever has such a loss has imported its module, which takes most of a second.
    module = sys.modules.get("river.optim.losses")
    return module is not None and isinstance(loss, module.BinaryLoss)


def loss_function(loss: Any) -> Callable[[np.ndarray], np.ndarray]:
    """Return L(z), where z is a margin times the side that it should be on."""
    import numpy as np

    if not isinstance(loss, str):
        return loss
    return {
        "exponential": lambda z: np.exp(-z),
        "squared": lambda z: (1 - z) ** 2,
        "log": lambda z: np.logaddexp(0, -z),
        "hinge": lambda z: np.maximum(0, 1 - z),
        "squared_hinge": lambda z: np.maximum(0, 1 - z) ** 2,
        "hamming": lambda z: (1 - np.sign(z)) / 2,
    }[loss]


@contextlib.contextmanager
def noted(note: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise


def sided_losses(loss: Any, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each edge's loss if it is on the class's path, and if it is off it."""
    import numpy as np

    with np.errstate(over="ignore"), noted("loss is called with a NumPy array of margins, and raised this"):
        if is_river_loss(loss):  # It may weigh the two sides differently.
            sides = [loss(np.full_like(margins, side), margins.copy()) for side in (1, 0)]
        else:
            sides = [loss_function(loss)(side * margins) for side in (1, -1)]
    on, off = (np.asarray(side, dtype=np.float64) for side in sides)
    if on.shape != margins.shape or off.shape != margins.shape:
        raise ValueError(f"loss must return one value for each of the {margins.size} margins, not the shape {on.shape}")
    if np.isnan(on).any() or np.isnan(off).any():
        raise ValueError(f"loss returned NaN for a margin of ±{abs(margins[np.isnan(on) | np.isnan(off)][0]):g}")
    return on.clip(-LARGEST_COST, LARGEST_COST), off.clip(-LARGEST_COST, LARGEST_COST)


def compile_loss(loss: Any) -> Callable[[bytes], bytes]:
    """Wrap a loss that is not built in as the core calls it: from single-precision margins to costs."""
    import numpy as np

    def costs(margins: bytes) -> bytes:
        on, off = sided_losses(loss, np.frombuffer(margins, np.float32).astype(np.float64))
        return (on - off).astype(np.float32).tobytes()

    return costs
