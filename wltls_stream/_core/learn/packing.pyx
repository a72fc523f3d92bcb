from libc.string cimport memcpy

from ..base.memory cimport allocate, release, return_free_pages
from ..store.features cimport Feature, feature_at, feature_bytes
from ..store.keys cimport Key, is_long, key_bytes
from ..store.rows cimport Row, block_size, dense_means
from ..store.sums cimport Term, is_dense, term_owners, term_size, term_slots
from ..store.table cimport own_key


cdef inline size_t row_contents(const Row* row) noexcept nogil:
    """Its bytes, less the room for alignment."""
    return 128 * row.vectors or block_size(row.n, 0)


cdef inline size_t term_contents(const Term* term) noexcept nogil:
    return (8 if is_dense(term) else 12) * <size_t>term_slots(term)


cdef inline char* pack(char* to, const void* source, size_t size) noexcept nogil:
    return <char*>memcpy(to, source, size) + size


cdef size_t parcel_size(const Feature* feature) noexcept nogil:
    cdef size_t size = row_contents(&feature.row)
    cdef int sign
    for sign in range(2):
        size += sizeof(Term) + term_contents(feature.terms[sign]) if feature.terms[sign] else 0
    return size


cdef char* move_out(Feature* feature, char* parcel) noexcept nogil:
    """The feature's pointers then say only which blocks it had."""
    cdef const Row* row = &feature.row
    cdef int sign
    if row.block:
        parcel = pack(parcel, dense_means(row) if row.vectors else row.block, row_contents(row))
        release(row.block)
    for sign in range(2):
        if feature.terms[sign]:
            parcel = pack(parcel, feature.terms[sign], sizeof(Term))
            parcel = pack(parcel, term_owners(feature.terms[sign]), term_contents(feature.terms[sign]))
            release(feature.terms[sign])
    return parcel


cdef const char* move_in(Feature* feature, const char* parcel) noexcept nogil:
    """Far more has just been freed than this needs. Should a block fail all the same, the cut is that much deeper."""
    cdef Row* row = &feature.row
    cdef size_t size = row_contents(row)
    cdef Term header
    cdef Term* term
    cdef int sign
    if row.block:
        row.block = allocate(block_size(row.n, row.vectors))
        if row.block:
            memcpy(dense_means(row) if row.vectors else row.block, parcel, size)
        else:
            row.n = row.vectors = 0
        parcel += size
    for sign in range(2):
        if feature.terms[sign]:
            memcpy(&header, parcel, sizeof(Term))
            term = feature.terms[sign] = <Term*>allocate(term_size(term_slots(&header), is_dense(&header)))
            if term:
                term[0] = header
                memcpy(term_owners(term), parcel + sizeof(Term), term_contents(term))
            parcel += sizeof(Term) + term_contents(&header)
    return parcel


cdef void move_keys(Model* model) noexcept nogil:
    """The old blocks wait in a chain until the end, or the next key would take their place."""
    cdef void* chain = NULL
    cdef void* old
    cdef Key* key
    cdef size_t number
    for number in range(model.features.n):
        key = &feature_at(&model.features, number).key
        old = <void*>key_bytes(key)
        if is_long(key) and own_key(key):
            (<void**>old)[0], chain = chain, old
    while chain:
        old, chain = chain, (<void**>chain)[0]
        release(old)


cdef void repack(Model* model) noexcept nogil:
    """Copy all blocks aside, free them, and allocate them again side by side. Without memory for that, they stay."""
    cdef size_t number, size = 0
    cdef Feature* feature
    for number in range(model.features.n):
        size += parcel_size(feature_at(&model.features, number))
    return_free_pages()
    cdef char* parcels = <char*>allocate(size)
    cdef char* parcel = parcels
    if parcels == NULL:
        return
    for number in range(model.features.n):
        feature = feature_at(&model.features, number)
        model.feature_bytes -= feature_bytes(feature)
        model.n_weights -= feature.row.n
        parcel = move_out(feature, parcel)
    move_keys(model)
    parcel = parcels
    for number in range(model.features.n):
        feature = feature_at(&model.features, number)
        parcel = <char*>move_in(feature, parcel)
        model.feature_bytes += feature_bytes(feature)
        model.n_weights += feature.row.n
    release(parcels)
    return_free_pages()
