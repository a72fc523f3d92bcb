# Dropping a term's small edge weights and postings, for the budget and for `prune`.

# Whatever is no larger than its threshold goes.
cdef struct PruneThresholds:
    float weight
    float posting  # With 0, all postings stay.


cdef size_t pruned_bytes(const TermRecord* record, PruneThresholds thresholds) noexcept nogil:
    """Return the size that `prune_term` would leave."""
    cdef size_t row_size = trellis.pruned_row_bytes(&block_of(record).row, thresholds.weight) if block_of(record) else 0
    return rerank.pruned_term_bytes(record, thresholds.posting, row_size)


cdef void drop_term(Model* model, size_t index) noexcept nogil:
    """Drop a term. The last one then takes its index."""
    cdef TermRecord* record = term_at(model, index)
    model.term_bytes -= term_record_bytes(record)
    model.trellis.n_weights -= block_of(record).row.n if block_of(record) else 0
    release_blocks(record)
    table_remove(&model.reranker.terms, index)


cdef void prune_term(Model* model, size_t index, PruneThresholds thresholds) noexcept nogil:
    """Prune a term, and drop it if nothing is left."""
    cdef TermRecord* record = term_at(model, index)
    cdef Term* term = block_of(record)
    model.term_bytes -= term_record_bytes(record)
    if term:
        model.trellis.n_weights -= term.row.n
        trellis.row_prune(&term.row, thresholds.weight)
        model.trellis.n_weights += term.row.n
    if thresholds.posting > 0:
        rerank.term_prune(record, thresholds.posting)
    model.term_bytes += term_record_bytes(record)
    term = block_of(record)
    if term.row.n + term_size(term) == 0 if term else is_empty(record):
        drop_term(model, index)


cdef void prune_weights(Model* model, float threshold) noexcept nogil:
    """Finish removing classes, and drop the edge weights whose mean lies in [-threshold, threshold]."""
    while model.gc.terms_left:
        gc_step(model)
    for end in range(n_terms(model), 0, -1):
        prune_term(model, end - 1, PruneThresholds(weight=threshold, posting=0))
    model.edits += 1
    model.version += 1
