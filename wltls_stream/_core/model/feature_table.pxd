# The model's record of a feature, which is one cache line of a hash table.
#
# Keys with the same 64-bit hash count as one feature. That does not happen by chance, and someone who made many such
# keys could otherwise slow every look-up.

from libc.stdint cimport uint64_t

from ..base.hash_table cimport HashTable, record_at, record_bytes
from ..base.keys cimport Key
from ..rerank.inverted_index cimport Term, term_bytes
from ..trellis.weights cimport Row, row_bytes


# A feature owns its row and its terms. Nothing else refers to it, so dropping one leaves nothing behind.
cdef struct Feature:
    Key key
    Row row
    double examples  # The weighted examples that have had it, decayed up to `row.epoch`.
    uint64_t last_seen  # The number of the latest of them.
    Term* terms[2]  # For positive and for negative values.


cdef inline Feature* feature_at(const HashTable* features, size_t index) noexcept nogil:
    return <Feature*>record_at(features, index)


cdef inline size_t feature_bytes(const Feature* feature) noexcept nogil:
    cdef size_t postings = term_bytes(feature.terms[0]) + term_bytes(feature.terms[1])
    return record_bytes(&feature.key) + row_bytes(&feature.row) + postings
