"""Merges the tables of examples' fingerprints, so that the result knows what any copy has seen."""

import numpy as np

# The core's own constants, from store/prints.pxd.
BUCKET, MOST_PRINTS, CLASS_SHIFT, MOST_COUNT = 8, 1 << 21, 5, 15


def new_prints(table: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Not `setdiff1d`, whose hashing is far slower than these sorts."""
    entries, old = np.sort(table[table != 0]), np.sort(np.append(old, np.uint64(2**64 - 1)))
    return entries[old[np.searchsorted(old, entries)] != entries]


def merged_prints(*tables: np.ndarray) -> np.ndarray:
    """Of the entries for one print and class, the one with the highest count stays."""
    entries = np.concatenate(tables)
    entries = entries[entries != 0]
    entries = entries[np.lexsort((MOST_COUNT - (entries & MOST_COUNT), entries >> CLASS_SHIFT))]
    entries = entries[np.unique(entries >> CLASS_SHIFT, return_index=True)[1]]
    if not len(entries):
        return entries
    table = np.zeros(min(max(BUCKET, 1 << (2 * len(entries)).bit_length()), MOST_PRINTS), np.uint64)
    buckets = ((entries >> 32) * (len(table) // BUCKET) >> 32).astype(np.int64)
    places = np.arange(len(entries)) - np.searchsorted(buckets, buckets)
    fits = places < BUCKET
    table[(BUCKET * buckets + places)[fits]] = entries[fits]
    return table
