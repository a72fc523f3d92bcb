# Giving memory back after the budget was lowered a lot. The system takes back only whole pages, and nearly every page
# still holds some small block. So all blocks are copied into one buffer, freed, and allocated again side by side.

cdef inline size_t row_contents(const Row* row) noexcept nogil:
    """Return the row's bytes, without the room for alignment."""
    return 128 * row.n_chunks or row_block_size(row.n, 0)


cdef inline size_t term_contents(const Term* term) noexcept nogil:
    """Return the bytes of the term's class ids and postings."""
    return (8 if is_dense(term) else 12) * <size_t>term_slots(term)


cdef inline char* append_bytes(char* end, const void* source, size_t size) noexcept nogil:
    return <char*>memcpy(end, source, size) + size


cdef size_t buffered_size(const Feature* feature) noexcept nogil:
    cdef size_t size = row_contents(&feature.row)
    for sign in range(2):
        size += sizeof(Term) + term_contents(feature.terms[sign]) if feature.terms[sign] else 0
    return size


cdef char* move_to_buffer(Feature* feature, char* cursor) noexcept nogil:
    """Copy the feature's blocks and free them. Its pointers then say only which blocks it had."""
    cdef const Row* row = &feature.row
    if row.block:
        cursor = append_bytes(cursor, dense_means(row) if row.n_chunks else row.block, row_contents(row))
        release(row.block)
    for sign in range(2):
        if feature.terms[sign]:
            cursor = append_bytes(cursor, feature.terms[sign], sizeof(Term))
            cursor = append_bytes(cursor, term_classes(feature.terms[sign]), term_contents(feature.terms[sign]))
            release(feature.terms[sign])
    return cursor


cdef const char* move_from_buffer(Feature* feature, const char* cursor) noexcept nogil:
    """Allocate the feature's blocks again. Far more was just freed, but if one fails, the feature loses that block."""
    cdef Row* row = &feature.row
    cdef size_t size = row_contents(row)
    cdef Term header
    cdef Term* term
    if row.block:
        row.block = allocate(row_block_size(row.n, row.n_chunks))
        if row.block:
            memcpy(dense_means(row) if row.n_chunks else row.block, cursor, size)
        else:
            row.n = row.n_chunks = 0
        cursor += size
    for sign in range(2):
        if feature.terms[sign]:
            memcpy(&header, cursor, sizeof(Term))
            term = feature.terms[sign] = <Term*>allocate(term_block_size(term_slots(&header), is_dense(&header)))
            if term:
                term[0] = header
                memcpy(term_classes(term), cursor + sizeof(Term), term_contents(term))
            cursor += sizeof(Term) + term_contents(&header)
    return cursor


cdef void move_long_keys(Model* model) noexcept nogil:
    """Copy each long key. The old blocks wait in a linked list until the end, or the next copy would reuse them."""
    cdef void* waiting = NULL
    cdef void* old
    cdef Key* key
    for i in range(model.features.n):
        key = &feature_at(&model.features, i).key
        old = <void*>key_bytes(key)
        if is_long(key) and own_key(key):
            (<void**>old)[0], waiting = waiting, old
    while waiting:
        old, waiting = waiting, (<void**>waiting)[0]
        release(old)


cdef void compact(Model* model) noexcept nogil:
    """Move all the features' blocks side by side. Without memory for the buffer, they stay where they are."""
    cdef size_t i, size = 0
    cdef Feature* feature
    for i in range(model.features.n):
        size += buffered_size(feature_at(&model.features, i))
    return_free_pages()
    cdef char* buffer = <char*>allocate(size)
    cdef char* cursor = buffer
    if buffer == NULL:
        return
    for i in range(model.features.n):
        feature = feature_at(&model.features, i)
        model.feature_bytes -= feature_bytes(feature)
        model.trellis.n_weights -= feature.row.n
        cursor = move_to_buffer(feature, cursor)
    move_long_keys(model)
    cursor = buffer
    for i in range(model.features.n):
        feature = feature_at(&model.features, i)
        cursor = <char*>move_from_buffer(feature, cursor)
        model.feature_bytes += feature_bytes(feature)
        model.trellis.n_weights += feature.row.n
    release(buffer)
    return_free_pages()
