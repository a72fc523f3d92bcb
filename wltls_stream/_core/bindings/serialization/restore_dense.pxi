# Restores and checks the dense index. The model's classes and columns must have been restored first.


cdef void check_column_axes(const Model* model, size_t n_axes):
    """Check that each column has as many axes as its kind allows, within the index, and shares none."""
    cdef bytearray is_used = bytearray(n_axes)
    cdef size_t i, axis
    require(model.columns.vector_axes <= MAX_VECTOR_AXES, "the vectors' length")
    require(n_axes <= model.columns.vector_axes + MAX_NUMBER_AXES, "the number of axes")
    if n_axes:
        require(model.columns.n_dense, "a dense index with no column")
        require(model.context.classes.id_bound or model.settings.is_multilabel, "a dense index with no class")
    for i in range(model.columns.table.n):
        column = column_at(&model.columns, i)
        if column.kind == VECTOR:
            require(column.n_axes > 0, "a column's length")
        else:
            require(column.n_axes <= (1 if column.kind == NUMBER else 0), "a column's length")
        require(<size_t>column.first_axis + column.n_axes <= n_axes, "a column's axis")
        for axis in range(column.first_axis, column.first_axis + column.n_axes):
            require(not is_used[axis], "an axis that two columns share")
            is_used[axis] = True


cdef int check_class_ids(const DenseIndex* index, const int32_t* class_ids, int n) except -1:
    for i in range(n):
        require(0 <= class_ids[i] < index.n_rows, "a link or a rival")
    return 0


cdef int read_exemplars(ArrayReader reader, DenseIndex* index, Prototype* prototype, uint32_t n) except -1:
    require_memory(dense.reserve_exemplars(prototype, n, index.stride))
    dense.set_exemplar_count(index, prototype, n)
    for slot in range(n):
        exemplar = exemplar_at(index, prototype, slot)
        reader.read_fields(&reader.layout.exemplar, exemplar)
        memset(bytes_of(exemplar), 0, index.stride)
        reader.read(reader.layout.exemplar_bytes, bytes_of(exemplar), index.n_axes)
    reader.read(reader.layout.exemplar_rivals, prototype.rivals, 4 * N_EXEMPLAR_RIVALS * n)
    return check_class_ids(index, prototype.rivals, N_EXEMPLAR_RIVALS * n)


cdef int read_prototype(ArrayReader reader, Model* model, int32_t class_id) except -1:
    cdef DenseIndex* index = &model.dense
    cdef Prototype saved = prototype_of(index, class_id)[0]
    cdef bint is_removed = model.context.classes.records[class_id].path < 0
    reader.read_fields(&reader.layout.prototype, &saved)
    cdef uint32_t n_exemplars = saved.n_exemplars
    saved.n_exemplars = 0  # The index must not count the exemplars before they have been allocated.
    prototype_of(index, class_id)[0] = saved
    reader.read(reader.layout.prototype_weights, weights_of(index, class_id), 2 * index.n_axes)
    reader.read(reader.layout.prototype_biases, bias_of(index, class_id), 4)
    reader.read(reader.layout.prototype_means, mean_of(index, class_id), 4 * index.n_axes)
    reader.read(reader.layout.prototype_links, links_of(index, class_id), 4 * N_LINKS)
    check_class_ids(index, links_of(index, class_id), N_LINKS)
    cdef float bias = bias_of(index, class_id)[0]
    cdef bint can_have_exemplars = saved.examples != 0 and model.settings.rerank != 0
    require(n_exemplars <= (MAX_EXEMPLARS if can_have_exemplars else 0), "the number of exemplars")
    if saved.examples:  # A class with vectors must rank far above any removed class.
        require(not is_removed and bias > REMOVED_BIAS / 100, "a class's vector")
    else:
        require(bias == (REMOVED_BIAS if is_removed else UNSEEN_BIAS), "an unseen class's bias")
    return read_exemplars(reader, index, prototype_of(index, class_id), n_exemplars) if n_exemplars else 0


cdef void read_dense_index(ArrayReader reader, Model* model, size_t n_axes):
    cdef DenseIndex* index = &model.dense
    cdef int32_t class_id, n_rows = model.context.classes.id_bound
    cdef size_t i, n_pairs_of_means = reader.count_words("profile_means")
    check_column_axes(model, n_axes)
    if n_axes == 0:
        return
    # This comes before the allocation, so that a small file cannot ask for a huge one.
    require(n_pairs_of_means == n_axes * n_rows // 2, "the number of means")
    require_memory(dense.index_reserve(index, n_axes, n_rows) and reranker_reserve_vectors(&model.reranker))
    dense.index_extend(index, n_axes, n_rows)
    reader.read_fields(&reader.layout.dense_index, index)
    require(index.n_unconverted <= <uint32_t>n_rows, "the number of classes in the old scale")
    reader.read_fields(&reader.layout.softmax_ranker, &model.reranker.by_vectors[0])
    reader.read_fields(&reader.layout.softmax_ranker, &model.reranker.by_vectors[1])
    for i in range(n_axes):
        reader.read_fields(&reader.layout.axis, axes_of(index) + i)
    for class_id in range(index.n_rows):
        read_prototype(reader, model, class_id)
