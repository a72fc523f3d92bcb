# Giving memory back after the budget was lowered a lot. The system takes back only whole pages, and nearly every page
# still holds some small block. So all blocks are copied into one buffer, freed, and allocated again side by side.

cdef inline size_t row_contents(const Row* row) noexcept nogil:
    """Return the row's bytes, without the room for alignment. A dense chunk has 16 means and 16 variances."""
    return 128 * row.n_chunks or row_block_size(row.n, 0)


cdef inline void* weights_of(const Row* row) noexcept nogil:
    return dense_means(row) if row.n_chunks else row.block


cdef inline size_t header_size(const Term* term) noexcept nogil:
    return sizeof(CommonTerm) if is_common(term) else sizeof(Term)


cdef inline size_t postings_size(const Term* term) noexcept nogil:
    return (4 if is_dense(term) else 8) * <size_t>term_slots(term)


cdef inline void* postings_of(const Term* term) noexcept nogil:
    return buckets_of(term) if is_common(term) and not is_dense(term) else <void*>(<char*>term + header_size(term))


cdef inline char* append_bytes(char* end, const void* source, size_t size) noexcept nogil:
    return <char*>memcpy(end, source, size) + size


cdef char* move_to_buffer(Term* term, char* cursor) noexcept nogil:
    """Copy a term's block and its row's, and free them."""
    cursor = append_bytes(cursor, term, header_size(term))
    cursor = append_bytes(cursor, postings_of(term), postings_size(term))
    if term.row.block:
        cursor = append_bytes(cursor, weights_of(&term.row), row_contents(&term.row))
    release(term.row.block)
    release(term)
    return cursor


cdef const char* move_from_buffer(TermRecord* record, const char* cursor) noexcept nogil:
    """Allocate a term's blocks again. Far more was just freed, but if one fails, the term loses that block."""
    cdef CommonTerm header
    cdef Term* old = &header.term
    memcpy(old, cursor, sizeof(Term))
    memcpy(&header, cursor, header_size(old))
    cdef const char* postings = cursor + header_size(old)
    cdef const char* weights = postings + postings_size(old)
    cdef size_t size = term_block_size(term_size(old), dense_slots_of(old))
    if is_common(old) and not is_dense(old):  # A shrink that failed has left more buckets than the classes need.
        size = max(size, sizeof(CommonTerm) + BUCKET_ALIGNMENT_BYTES + postings_size(old))
    cdef Term* term = <Term*>allocate(size)
    set_only_posting(record, 0, 0)
    if term:
        set_block(record, <Term*>memcpy(term, &header, header_size(old)))
        memcpy(postings_of(term), postings, postings_size(old))
    if term and old.row.block:
        term.row.block = allocate(row_block_size(old.row.n, old.row.n_chunks))
        if term.row.block:
            memcpy(weights_of(&term.row), weights, row_contents(&old.row))
        else:
            term.row.n = term.row.n_chunks = 0
    return weights + row_contents(&old.row)


cdef void compact(Model* model) noexcept nogil:
    """Move all the terms' blocks side by side. Without memory for the buffer, they stay where they are."""
    cdef size_t i, size = 0
    cdef TermRecord* record
    cdef Term* term
    for i in range(n_terms(model)):
        term = block_of(term_at(model, i))
        size += header_size(term) + postings_size(term) + row_contents(&term.row) if term else 0
    return_free_pages()
    cdef char* buffer = <char*>allocate(size)
    cdef char* cursor = buffer
    if buffer == NULL:
        return
    for i in range(n_terms(model)):
        record = term_at(model, i)
        if block_of(record):  # The record keeps the freed address, as a sign that it had a block.
            model.term_bytes -= term_record_bytes(record)
            model.trellis.n_weights -= block_of(record).row.n
            cursor = move_to_buffer(block_of(record), cursor)
    cursor = buffer
    for i in range(n_terms(model)):
        record = term_at(model, i)
        if block_of(record):
            cursor = <char*>move_from_buffer(record, cursor)
            model.term_bytes += term_record_bytes(record)
            model.trellis.n_weights += block_of(record).row.n if block_of(record) else 0
    release(buffer)
    return_free_pages()
