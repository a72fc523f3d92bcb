from libc.math cimport fabsf

from ..base.memory cimport BLOCK_OVERHEAD
from ..store.features cimport feature_at, feature_bytes, release_feature
from ..store.rows cimport Row, block_size, dense_means, is_worth_dense, row_capacity, row_thin, sparse_means
from ..store.sums cimport (
    VACANT, Posting, Term, is_dense, is_too_empty, owner_at, slots_for, term_bytes, term_compact, term_drop,
    term_postings, term_size, term_slots,
)
from ..store.table cimport key_cost, table_drop
from .sweep cimport finish_sweeping


cdef inline bint is_below(const Term* term, unsigned slot, float floor) noexcept nogil:
    cdef const Posting* posting = term_postings(term) + slot
    return owner_at(term, slot) != VACANT and posting.total + fabsf(posting.correction) <= floor


cdef size_t thinned_row_bytes(const Row* row, float floor) noexcept nogil:
    cdef const float* means = dense_means(row) if row.vectors else sparse_means(row, row_capacity(row.n))
    cdef unsigned i, n = 0
    for i in range(16u * row.vectors or row.n):
        n += fabsf(means[i]) > floor
    return block_size(n, row.vectors if is_worth_dense(n, 16 * row.vectors) else 0) + BLOCK_OVERHEAD if n else 0


cdef size_t thinned_term_bytes(const Term* term, float floor) noexcept nogil:
    cdef unsigned slot, n = term.n
    for slot in range(term_slots(term)):
        n -= is_below(term, slot, floor)
    if is_dense(term) and not is_too_empty(n, term_slots(term)):
        return term_bytes(term)
    return term_size(slots_for(n), False) + BLOCK_OVERHEAD if n else 0


cdef size_t size_when_thinned(const Feature* feature, Floors floors) noexcept nogil:
    cdef size_t size = thinned_row_bytes(&feature.row, floors.weight) if feature.row.n else 0
    cdef int sign
    for sign in range(2):
        size += thinned_term_bytes(feature.terms[sign], floors.sum) if feature.terms[sign] else 0
    return size + key_cost(&feature.key) if size else 0


cdef void thin_term(Term** term, float floor) noexcept nogil:
    cdef unsigned slot
    for slot in range(term_slots(term[0])):
        while is_below(term[0], slot, floor):
            term_drop(term[0], slot)
    term_compact(term)


cdef void thin_feature(Model* model, size_t number, Floors floors) noexcept nogil:
    """The feature itself goes if nothing is left."""
    cdef Feature* feature = feature_at(&model.features, number)
    cdef int sign
    model.feature_bytes -= feature_bytes(feature)
    model.n_weights -= feature.row.n
    row_thin(&feature.row, floors.weight)
    model.n_weights += feature.row.n
    for sign in range(2):
        if feature.terms[sign] and floors.sum > 0:
            thin_term(&feature.terms[sign], floors.sum)
    if feature.row.n or feature.terms[0] or feature.terms[1]:
        model.feature_bytes += feature_bytes(feature)
    else:
        table_drop(&model.features, number)


cdef void drop_feature(Model* model, size_t number) noexcept nogil:
    cdef Feature* feature = feature_at(&model.features, number)
    model.feature_bytes -= feature_bytes(feature)
    model.n_weights -= feature.row.n
    release_feature(feature)
    table_drop(&model.features, number)


cdef void prune_weights(Model* model, float threshold) noexcept nogil:
    cdef size_t left
    finish_sweeping(model)
    for left in range(model.features.n, 0, -1):
        thin_feature(model, left - 1, Floors(weight=threshold, sum=0))
    model.counters.edits += 1
    model.version += 1
