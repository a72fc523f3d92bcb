"""Merges tables of example fingerprints, so that the merged model recognises duplicates of what any copy learned."""

import numpy as np

# These must equal the core's. From the top, an entry has a fingerprint, a class id, a flag and a count; 0 is empty.
BUCKET_SIZE, MAX_ENTRIES, CLASS_SHIFT, MAX_COUNT = 8, 1 << 21, 5, 15


def new_fingerprints(table: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Return the entries of `table` that `old` lacks. Sorting is much faster here than `np.setdiff1d`."""
    entries, old = np.sort(table[table != 0]), np.sort(np.append(old, np.uint64(2**64 - 1)))
    return entries[old[np.searchsorted(old, entries)] != entries]


def merged_fingerprints(*tables: np.ndarray) -> np.ndarray:
    """Build one table. Of equal fingerprints and classes the highest count stays, and a full bucket drops the rest."""
    entries = np.concatenate(tables)
    entries = entries[entries != 0]
    entries = entries[np.lexsort((MAX_COUNT - (entries & MAX_COUNT), entries >> CLASS_SHIFT))]
    entries = entries[np.unique(entries >> CLASS_SHIFT, return_index=True)[1]]
    if not len(entries):
        return entries
    table = np.zeros(min(max(BUCKET_SIZE, 1 << (2 * len(entries)).bit_length()), MAX_ENTRIES), np.uint64)
    buckets = ((entries >> 32) * (len(table) // BUCKET_SIZE) >> 32).astype(np.int64)
    slots = np.arange(len(entries)) - np.searchsorted(buckets, buckets)
    fits = slots < BUCKET_SIZE
    table[(BUCKET_SIZE * buckets + slots)[fits]] = entries[fits]
    return table
