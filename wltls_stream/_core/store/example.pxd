# An example as it was read: keys and values, put in the order of the keys' hashes so that sums never depend on
# the order of a dict.

from libc.stdint cimport uint8_t, uint64_t

from .keys cimport Key


cdef enum:
    MAX_EXAMPLE_FEATURES = 1 << 20

cdef struct KeyText:  # The bytes of long keys.
    uint8_t* data
    size_t used
    size_t capacity

cdef struct Item:  # The text can move, so a long key here holds an offset into it.
    Key key
    double value

cdef struct Entry:
    Key key
    uint64_t hash
    double value

cdef struct Example:
    Item* items  # As they were read.
    Py_ssize_t n_items
    KeyText text
    Entry* entries  # In order, after `example_seal`.
    Py_ssize_t n
    Entry* unordered
    size_t room  # How many items and entries fit.

cdef bint example_reserve(Example* example, size_t n) noexcept nogil
cdef void example_seal(Example* example, const uint8_t* text) noexcept nogil
cdef void example_free(Example* example) noexcept nogil
