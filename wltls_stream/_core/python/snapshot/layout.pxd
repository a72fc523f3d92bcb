cimport cython
from libc.string cimport memcpy


cdef enum:
    MOST_ARRAYS = 192
    MOST_MEMBERS = 64

cdef struct Array:  # The bytes of an array or of its present piece. While it is only being measured, it has no data.
    char* data
    size_t at
    size_t size
    int number  # Its place in `Layout.names`.

cdef struct Member:
    Array* array
    size_t offset
    size_t size

cdef struct Keys:
    Array* kinds
    Array* lengths
    Array* data

cdef struct Members:  # The plain numbers of one kind of struct.
    Member members[MOST_MEMBERS]
    int n


@cython.final
cdef class Layout:
    cdef dict types
    cdef list names
    cdef Array arrays[MOST_ARRAYS]
    cdef Members model, record, probe, trace, column, feature, row, term, posting
    cdef Members space, judge, axis, profile, kept, tagging, tag_judge, bias
    cdef Array* slices
    cdef Array* prints
    cdef Keys feature_keys, column_keys
    cdef Array* column_samples
    cdef Array* profile_weights
    cdef Array* profile_biases
    cdef Array* profile_means
    cdef Array* profile_links
    cdef Array* kept_bytes
    cdef Array* kept_rivals
    cdef Array* weight_edges
    cdef Array* weight_means
    cdef Array* weight_variances
    cdef Array* term_sizes
    cdef Array* term_dense_slots
    cdef Array* posting_classes


cdef inline void* claim(Array* array, size_t size) noexcept nogil:
    array.at += size
    return array.data + array.at - size if array.data else NULL


cdef inline void put(Array* array, const void* source, size_t size) noexcept nogil:
    cdef void* target = claim(array, size)
    if target:
        memcpy(target, source, size)


cdef inline void put_members(const Members* members, const void* source) noexcept nogil:
    cdef int i
    for i in range(members.n):
        put(members.members[i].array, <const char*>source + members.members[i].offset, members.members[i].size)
