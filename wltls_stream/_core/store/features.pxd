# Everything that the model knows about each feature. Keys with one hash are one feature: that never happens by chance,
# and a stranger who made many of them could otherwise slow every lookup.

from libc.stdint cimport uint64_t

from ..base.memory cimport release
from .keys cimport Key
from .rows cimport Row, row_bytes
from .sums cimport Term, term_bytes
from .table cimport Table, key_cost, record_at


cdef struct Feature:  # A record of a table. Nothing else refers to a feature, so dropping one leaves nothing behind.
    Key key
    Row row
    double examples
    uint64_t last_seen
    Term* terms[2]  # For positive and for negative values.


cdef inline Feature* feature_at(const Table* features, size_t number) noexcept nogil:
    return <Feature*>record_at(features, number)


cdef inline size_t feature_bytes(const Feature* feature) noexcept nogil:
    cdef size_t sums = term_bytes(feature.terms[0]) + term_bytes(feature.terms[1])
    return key_cost(&feature.key) + row_bytes(&feature.row) + sums


cdef inline void release_feature(Feature* feature) noexcept nogil:
    release(feature.row.block)
    release(feature.terms[0])
    release(feature.terms[1])
