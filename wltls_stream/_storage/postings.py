"""A posting's stored value, which packs its sum and its weight as two bfloat16: the top halves of floats."""

import numpy as np

MAX_RARE_CLASSES = 31  # A term of up to this many classes lists its postings, and is never dense.
MIN_SUM, MAX_MAGNITUDE = 1e-12, 1e30


def to_bfloat16(numbers: np.ndarray) -> np.ndarray:
    """Return each number's 16 bits, rounded to the nearest as the core does."""
    return (numbers.astype("<f4").view("<u4") + np.uint32(0x8000)) >> 16


def packed(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums, weights = sums.clip(MIN_SUM, MAX_MAGNITUDE), weights.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    return to_bfloat16(sums) << 16 | to_bfloat16(weights)


def unpacked(values: np.ndarray) -> np.ndarray:
    """Return two rows: the sums and the weights."""
    return np.stack([values & np.uint32(0xFFFF0000), values << 16]).view("<f4")
