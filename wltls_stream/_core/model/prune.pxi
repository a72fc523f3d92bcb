# Dropping a feature's small weights and postings, for the budget and for `prune`.

# Whatever is no larger than its threshold goes.
cdef struct PruneThresholds:
    float weight
    float posting  # With 0, all postings stay.


cdef size_t pruned_feature_bytes(const Feature* feature, PruneThresholds thresholds) noexcept nogil:
    """Return the size that `prune_feature` would leave."""
    cdef size_t size = trellis.pruned_row_bytes(&feature.row, thresholds.weight)
    for sign in range(2):
        if feature.terms[sign]:
            size += rerank.pruned_term_bytes(feature.terms[sign], thresholds.posting)
    return size + record_bytes(&feature.key) if size else 0


cdef void prune_feature(Model* model, size_t index, PruneThresholds thresholds) noexcept nogil:
    """Prune a feature, and drop it if nothing is left. The last feature then takes its index."""
    cdef Feature* feature = feature_at(&model.features, index)
    model.feature_bytes -= feature_bytes(feature)
    model.trellis.n_weights -= feature.row.n
    trellis.row_prune(&feature.row, thresholds.weight)
    model.trellis.n_weights += feature.row.n
    for sign in range(2):
        if feature.terms[sign] and thresholds.posting > 0:
            rerank.term_prune(&feature.terms[sign], thresholds.posting)
    if feature.row.n or feature.terms[0] or feature.terms[1]:
        model.feature_bytes += feature_bytes(feature)
    else:
        table_remove(&model.features, index)


cdef void drop_feature(Model* model, size_t index) noexcept nogil:
    cdef Feature* feature = feature_at(&model.features, index)
    model.feature_bytes -= feature_bytes(feature)
    model.trellis.n_weights -= feature.row.n
    release_blocks(feature)
    table_remove(&model.features, index)


cdef void prune_weights(Model* model, float threshold) noexcept nogil:
    """Finish removing classes, and drop the edge weights whose mean lies in [-threshold, threshold]."""
    while model.gc.features_left:
        gc_step(model)
    for end in range(model.features.n, 0, -1):
        prune_feature(model, end - 1, PruneThresholds(weight=threshold, posting=0))
    model.edits += 1
    model.version += 1
