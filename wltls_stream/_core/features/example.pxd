# An example as keys and values. Sealing sorts them by the keys' hashes, so that no sum depends on the order of a dict.

from libc.stdint cimport uint8_t, uint64_t

from ..base.keys cimport Key


cdef enum:
    MAX_EXAMPLE_FEATURES = 1 << 20


# The bytes of an example's long keys.
cdef struct KeyText:
    uint8_t* data
    size_t used
    size_t capacity


# A feature as it was read. The text can still move, so a long key holds an offset into it and not an address.
cdef struct Item:
    Key key
    double value


# A feature of a sealed example. No two have the same hash.
cdef struct Entry:
    Key key
    uint64_t hash
    double value


cdef struct Example:
    Item* items
    Py_ssize_t n_items
    KeyText text
    Entry* entries  # `example_seal` writes these from the items.
    Py_ssize_t n  # The number of entries.
    Entry* unordered  # Scratch memory for sealing.
    size_t capacity  # How many items and entries fit.
