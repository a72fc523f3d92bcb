# What the model knows about each class. A class's number is its place here; its label lives in python/labels.pyx.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from ..base.memory cimport grow


cdef enum:
    NO_CLASS = -1
    MOST_NUMBERS = 1 << 26
    CLASS_BYTES = 200  # What the budget counts for a class: its record, spare room, and a short label.

cdef struct ClassTotals:
    double examples
    double total  # The sum of its terms' sums.
    double squares  # The sum of their squares.

cdef struct Class:
    ClassTotals totals
    uint64_t last_seen
    uint32_t epoch
    int32_t path  # -1 once the class is removed, until a new one takes its number.
    int32_t heir  # The number, plus one, of the class that it was merged into and now answers for; else 0.
    uint32_t rows  # Its examples, unweighted and unforgotten.
    float recall  # On its recent examples.
    float precision  # Of the recent answers that named it.
    float alarm  # The evidence, in nats, that what it is given now belongs to others.
    uint8_t n_recalled  # How many results are behind `recall`, up to its window.
    uint8_t n_answered
    uint8_t laps  # A removed class lingers in the sums, and keeps its number, for this many laps of the sweep.

cdef struct Classes:
    Class* records
    size_t capacity
    int32_t n  # Of those that have a path.
    int32_t n_merged
    int32_t n_lingering
    int32_t bound  # No class has, or has had, a number this high.
    int32_t first_free  # No lower number is free.


cdef inline bint classes_reserve(Classes* classes, size_t bound) noexcept nogil:
    return grow(<void**>&classes.records, &classes.capacity, bound * sizeof(Class))


cdef inline int32_t n_labels(const Classes* classes) noexcept nogil:
    return classes.n - classes.n_merged


cdef inline int32_t answer_of(const Classes* classes, int32_t number) noexcept nogil:
    """The class whose label it has."""
    return classes.records[number].heir - 1 if classes.n_merged and classes.records[number].heir else number


cdef inline bint is_free(const Class* record) noexcept nogil:
    return record.path < 0 and record.laps == 0


cdef inline int32_t numbers_in_use(const Classes* classes) noexcept nogil:
    return classes.n + classes.n_lingering


cdef inline int32_t lowest_free_number(Classes* classes) noexcept nogil:
    if numbers_in_use(classes) == classes.bound:
        return classes.bound
    while not is_free(classes.records + classes.first_free):
        classes.first_free += 1
    return classes.first_free


cdef inline Class blank_class(int32_t path, uint32_t epoch) noexcept nogil:
    cdef Class record
    memset(&record, 0, sizeof(Class))
    record.path = path
    record.epoch = epoch
    return record
