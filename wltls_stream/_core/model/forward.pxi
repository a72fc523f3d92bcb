# The first stage of the forward pass: from an example to the edges' costs, and to its direction if it has a vector.

cdef enum:
    PREFETCHED_ROWS = 24  # More would push each other out of the cache. The kernels prefetch the rest as they go.


cdef inline void prefetch_blocks(const Feature* feature, int sign, bint whole_row, bint with_term) noexcept nogil:
    """Prefetch all of a sparse row, or enough of a dense one for the processor to go on by itself."""
    cdef size_t row_size = 1024 if feature.row.n_chunks else 10 * row_capacity(feature.row.n)
    prefetch_bytes(feature.row.block, row_size if whole_row else 64)
    prefetch_bytes(feature.terms[sign], 128 if with_term else 0)


cdef void look_up_features(const Model* model, Workspace* work) noexcept nogil:
    """Find each entry's feature, count and row. Each loop prefetches what the next reads, so cache misses overlap."""
    cdef const HashTable* table = &model.features
    cdef const Entry* entries = work.example.entries
    cdef Feature** found = work.features
    cdef Inputs* inputs = &work.trellis.decoding.inputs
    cdef Py_ssize_t i, n = work.example.n, n_unknown = 0
    cdef Feature* feature
    if table.n == 0:
        memset(found, 0, n * sizeof(Feature*))
    else:
        for i in range(n):
            prefetch_slot(table, entries[i].hash)
        for i in range(n):
            found[i] = <Feature*>table_guess(table, entries[i].hash)
            prefetch(found[i])
    for i in range(n):
        feature = found[i]
        if feature and not same_key(&feature.key, &entries[i].key):  # The guess went by a part of the hash alone.
            feature = <Feature*>table_find(table, NULL, entries[i].hash)
        if feature:
            prefetch_blocks(feature, entries[i].value < 0, i < PREFETCHED_ROWS, model.context.has_reranker)
        n_unknown += feature == NULL
        found[i] = feature if feature else &work.unknown
        work.feature_counts[i] = found[i].examples
        inputs.rows[i] = &found[i].row
    work.n_unknown, inputs.n = n_unknown, n


cdef void find_edge_margins(const Model* model, Workspace* work) noexcept nogil:
    look_up_features(model, work)
    trellis.scale_inputs(&model.trellis, &work.trellis, &model.context, work.example.entries, work.feature_counts)
    trellis.find_margins(&model.trellis, &work.trellis.decoding, work.capacity.edges)


cdef double count_of_feature(const void* source, const Key* key) noexcept nogil:
    cdef const HashTable* table = <const HashTable*>source
    cdef const Feature* feature = <Feature*>table_find(table, key, key_hash(key)) if table.n else NULL
    return feature.examples if feature else -1


cdef Status featurise_record(const Model* model, Workspace* work) noexcept nogil:
    # The dense index can take numbers over from the features once it is past its trial and has seen most examples.
    cdef uint64_t n_dense = model.dense.n_examples
    cdef bint trusts_dense_index = n_dense >= tuning.NUMBER_TRIAL_EXAMPLES and 2 * n_dense > model.context.n_examples
    cdef FeaturiseStatus status = features.featurise(
        &work.featuriser, &model.columns, FeatureCounts(count_of=count_of_feature, source=&model.features),
        model.settings.string_kind, trusts_dense_index, &work.example,
    )
    return DONE if status == FEATURISED else WRONG_TYPE if status == DOES_NOT_FIT else NO_MEMORY


cdef Status forward(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Take the workspace's sealed example, or its record, through the first stage, with room to find k classes."""
    cdef Decoding* decoding = &work.trellis.decoding
    cdef Status status = featurise_record(model, work) if model.settings.is_raw else DONE
    if status != DONE:
        return status
    if not reserve_workspace(model, work, k):
        return NO_MEMORY
    work.dense.is_present = work.featuriser.n_dense > 0
    if work.dense.is_present:
        dense.read_vector(&model.dense, &work.dense, &work.featuriser)
    if is_vector_alone(work):  # The edges score nothing, but a new class still needs margins to choose its path by.
        work.n_unknown = decoding.inputs.n = decoding.n_ranked = 0
        memset(decoding.margins, 0, 4 * padded(work.capacity.edges))
        return DONE
    find_edge_margins(model, work)
    cdef bint has_costs = trellis.find_costs(&model.trellis, decoding, model.trellis.loss, &work.trellis.custom_loss)
    return DONE if has_costs else LOSS_RAISED


cdef inline void rank_by_trellis(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    trellis.rank_classes(&model.trellis, &work.trellis.decoding, &model.context, k)


cdef inline double class_path_cost(const Model* model, const Workspace* work, int32_t class_id) noexcept nogil:
    return trellis.path_cost(&model.trellis, &work.trellis.decoding, model.context.classes.records[class_id].path)


cdef const int32_t* first_stage_ranking(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Return at least the k best classes by the trellis, or by the dense index for a vector alone."""
    if is_vector_alone(work):
        return dense.rank_by_vector(&model.dense, &work.dense, &model.context, k)
    rank_by_trellis(model, work, k)
    return work.trellis.decoding.classes


cdef double first_stage_cost(const Model* model, const Workspace* work, int32_t class_id) noexcept nogil:
    """Return a number that orders the classes as `first_stage_ranking` does."""
    if is_vector_alone(work):
        return dense.vector_cost(&model.dense, &work.dense, class_id)
    return class_path_cost(model, work, class_id)
