"""Decoding losses as functions of NumPy arrays. Decoding itself uses compiled versions of the built-in ones."""

from typing import Any

import numpy as np

from .settings import is_river_loss

MAX_COST = 1e30  # With this cap, the costs along a path cannot overflow single precision.
# Each is a function L(z) of the signed margin, which is positive where the edge is correct.
NAMED_LOSSES = {
    "exponential": lambda z: np.exp(-z),
    "squared": lambda z: (1 - z) ** 2,
    "log": lambda z: np.logaddexp(0, -z),
    "hinge": lambda z: np.maximum(0, 1 - z),
    "squared_hinge": lambda z: np.maximum(0, 1 - z) ** 2,
    "hamming": lambda z: (1 - np.sign(z)) / 2,
}


def sided_losses(loss: Any, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each edge's loss if it is on the class's path, and if it is off it."""
    try:
        with np.errstate(over="ignore"):
            if is_river_loss(loss):  # A River loss may weigh positive and negative targets differently.
                sides = [loss(np.full_like(margins, side), margins.copy()) for side in (1, 0)]
            else:
                function = NAMED_LOSSES[loss] if isinstance(loss, str) else loss
                sides = [function(side * margins) for side in (1, -1)]
    except Exception as error:
        error.add_note("loss is called with a NumPy array of margins, and raised this")
        raise
    on, off = (np.asarray(side, dtype=np.float64) for side in sides)
    if on.shape != margins.shape or off.shape != margins.shape:
        raise ValueError(f"loss must return one value for each of the {margins.size} margins, not the shape {on.shape}")
    if np.isnan(on).any() or np.isnan(off).any():
        raise ValueError(f"loss returned NaN for a margin of ±{abs(margins[np.isnan(on) | np.isnan(off)][0]):g}")
    return on.clip(-MAX_COST, MAX_COST), off.clip(-MAX_COST, MAX_COST)


def edge_costs(loss: Any, margins: bytes) -> bytes:
    """Convert the bytes of float32 margins to those of float32 edge costs."""
    on, off = sided_losses(loss, np.frombuffer(margins, np.float32).astype(np.float64))
    return (on - off).astype(np.float32).tobytes()
