# Adding classes for an example's new labels. Each one's path depends on those before it, so they are added before the
# rest of the example is reserved, and taken back if that fails.

# What adding classes changes, apart from their own records and paths.
cdef struct ClassCheckpoint:
    Graph graph
    int32_t id_bound
    uint64_t random_state


cdef Status admit_class(const Model* model, Graph* graph, int32_t n_classes) noexcept nogil:
    """Say whether one more class than `n_classes` is within the limits, and grow the graph if it is full."""
    cdef const Classes* classes = &model.context.classes
    cdef int32_t id_bound = max(classes.id_bound, n_classes + classes.n_tombstoned + 1)
    if n_classes == graph.n_paths and (model.trellis.is_paper or not trellis.graph_grow(graph)):
        return NO_FREE_PATH
    return OVER_BUDGET if 0 < model.budget.max_bytes < min_bytes(model, graph, id_bound, no_growth()) else DONE


cdef bint reserve_classes(Model* model, size_t id_bound) noexcept nogil:
    cdef Classes* classes = &model.context.classes
    if not grow(<void**>&classes.records, &classes.capacity, id_bound * sizeof(Class)):
        return False
    return rerank.reranker_reserve_classes(&model.reranker, id_bound)


cdef Status make_room_for_classes(Model* model, Py_ssize_t n_new) noexcept nogil:
    cdef const Classes* classes = &model.context.classes
    cdef Py_ssize_t i, id_bound = max(classes.id_bound, n_ids_in_use(classes) + n_new)
    cdef Status status
    for i in range(n_new):
        status = admit_class(model, &model.trellis.paths.graph, classes.n + i)
        if status != DONE:
            return status
    return DONE if trellis.paths_allocate(&model.trellis.paths) and reserve_classes(model, id_bound) else NO_MEMORY


cdef int32_t add_class(Model* model, Workspace* work) noexcept nogil:
    """Give a new class the lowest free id and a path that suits the example, and return the id."""
    cdef Classes* classes = &model.context.classes
    cdef int32_t class_id = lowest_free_id(classes)
    cdef int32_t path = trellis.choose_free_path(&model.trellis, &work.trellis, &model.context.random_state)
    classes.records[class_id] = blank_class(path, model.context.clock.epoch)
    classes.n += 1
    classes.id_bound = max(classes.id_bound, class_id + 1)
    trellis.paths_assign(&model.trellis.paths, path, class_id)
    rerank.reranker_reset_class(&model.reranker, class_id)
    return class_id


cdef void undo_new_classes(Model* model, const LabelSet* labels, const ClassCheckpoint* before) noexcept nogil:
    """Undo `make_room_for_classes` and any calls of `add_class`."""
    cdef Classes* classes = &model.context.classes
    cdef Graph grown = model.trellis.paths.graph
    cdef Label label
    for i in range(labels.n):
        label = labels.labels[i]
        if label.is_new and label.class_id != NO_CLASS:
            trellis.paths_assign(&model.trellis.paths, classes.records[label.class_id].path, NO_CLASS)
    trellis.paths_shrink(&model.trellis.paths, &before.graph)
    for i in range(labels.n):
        label = labels.labels[i]
        if label.is_new and label.class_id != NO_CLASS:  # The flags were last set for the grown graph.
            trellis.paths_refresh_flags(&model.trellis.paths, &grown, classes.records[label.class_id].path)
            free_class_record(classes, label.class_id)
    classes.id_bound, model.context.random_state = before.id_bound, before.random_state
