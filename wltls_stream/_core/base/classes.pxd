# The table of classes. The core knows a class by its id, which is its index here. Only bindings/ knows its label.
# A tag is a class too.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .decay cimport Clock, count_decay


cdef enum:
    NO_CLASS = -1
    NO_PATH = -1
    MAX_CLASS_IDS = 1 << 26


# A class's totals over the inverted index, weighted by example.
cdef struct ClassTotals:
    double examples
    double sum  # Of its postings' sums.
    double squares  # Of its postings' sums.


# One cache line has all that any part reads of a class, so that a shortlist costs one cache miss for each class.
cdef struct Class:
    ClassTotals totals
    uint64_t last_seen  # The number of its latest example, counting from 1.
    uint32_t epoch  # `totals` have decayed up to this epoch.
    int32_t path  # It is NO_PATH once the class is removed, until a new class takes the id.
    int32_t merged_into  # The id, plus one, of the class under whose label it now answers, or 0.
    uint32_t n_examples  # This count has neither weights nor forgetting.
    float recall  # On its recent examples.
    float precision  # Of the recent answers that named it.
    float cusum  # The evidence, in nats, that the examples which it attracts now belong to other classes.
    uint8_t n_recall_results  # How many results `recall` averages, up to its window.
    uint8_t n_precision_results
    uint8_t gc_passes_left  # A removed class is tombstoned, and keeps its id, until the index has lost its postings.


cdef struct Classes:
    Class* records
    size_t capacity  # In bytes.
    int32_t n  # The classes that have a path, merged ones included.
    int32_t n_merged
    # "None of these" is a class without a label. It counts as merged into itself, so nothing that lists labels has it.
    int32_t none_class  # Its id plus one, or 0.
    int32_t n_tombstoned
    int32_t id_bound  # No class has, or has had, an id this high.
    int32_t first_free  # No lower id is free.


cdef inline int32_t n_labels(const Classes* classes) noexcept nogil:
    return classes.n - classes.n_merged


cdef inline int32_t n_ids_in_use(const Classes* classes) noexcept nogil:
    return classes.n + classes.n_tombstoned


cdef inline int32_t canonical_class(const Classes* classes, int32_t class_id) noexcept nogil:
    """Return the class under whose label this one answers, which is itself unless it was merged."""
    if classes.n_merged and classes.records[class_id].merged_into:
        return classes.records[class_id].merged_into - 1
    return class_id


cdef inline bint is_free(const Class* record) noexcept nogil:
    return record.path == NO_PATH and record.gc_passes_left == 0


cdef inline int32_t lowest_free_id(Classes* classes) noexcept nogil:
    if n_ids_in_use(classes) == classes.id_bound:
        return classes.id_bound
    while not is_free(classes.records + classes.first_free):
        classes.first_free += 1
    return classes.first_free


cdef inline Class blank_class(int32_t path, uint32_t epoch) noexcept nogil:
    cdef Class record
    memset(&record, 0, sizeof(Class))
    record.path = path
    record.epoch = epoch
    return record


cdef inline ClassTotals current_totals(const Class* record, const Clock* clock) noexcept nogil:
    """Return the class's totals after the forgetting that has not yet been applied to them."""
    if record.epoch == clock.epoch:
        return record.totals
    cdef ClassTotals stored = record.totals
    cdef double decay = count_decay(clock, record.epoch, stored.examples)
    return ClassTotals(examples=stored.examples * decay, sum=stored.sum * decay, squares=stored.squares * decay * decay)
