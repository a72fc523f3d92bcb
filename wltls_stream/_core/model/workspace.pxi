# A call's working memory. It grows to the largest example so far, and is then reused.

cdef void lay_out(
    const Model* model, Workspace* work, Arena* arena, const Graph* graph, Capacity capacity
) noexcept nogil:
    """Point the workspace's arrays into the arena. An arena that has no memory yet only adds up their sizes."""
    cdef size_t n = capacity.features, n_held_out = min(n, <size_t>MAX_HELD_OUT_FEATURES)
    work.labels.labels = <Label*>take(arena, max_labels(model), sizeof(Label))
    work.labels.targets = <float*>take(arena, capacity.classes, 4)
    trellis.lay_out_trellis(&work.trellis, arena, graph, capacity, model.context.has_reranker)
    rerank.lay_out_rerank(&work.rerank, arena, &model.context, capacity)
    dense.lay_out_dense(&work.dense, arena, capacity, max_labels(model))
    if model.context.has_reranker:
        work.held_out_entries = <Entry*>take(arena, n_held_out, sizeof(Entry))
        work.undo_records = <UndoRecord*>take(arena, n_held_out, sizeof(UndoRecord))


cdef bint reserve_arena(const Model* model, Workspace* work, const Graph* graph, Capacity needed) noexcept nogil:
    """Give the workspace at least that capacity. If it has to allocate, everything in its arrays is lost."""
    cdef Capacity old = work.capacity
    if needed.edges <= old.edges and needed.features <= old.features and needed.classes <= old.classes:
        if needed.has_vectors <= old.has_vectors:
            return True
    needed.features = max(old.features, needed.features + needed.features // 2)
    needed.classes = max(old.classes, padded(needed.classes))
    cdef Arena arena = Arena(start=NULL, used=0)
    lay_out(model, work, &arena, graph, needed)
    release(work.block)
    work.capacity.edges = 0  # After a failure, the next call must allocate again.
    work.block_size = arena.used + 64
    work.block = allocate_zeroed(work.block_size)
    if work.block == NULL:
        return False
    arena = Arena(start=<char*>line_aligned(work.block), used=0)
    lay_out(model, work, &arena, graph, needed)
    work.capacity = needed
    return True


cdef bint reserve_workspace(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Make room to find k classes and also to learn, so that learning can use what a prediction found."""
    cdef const Classes* classes = &model.context.classes
    cdef const Graph* graph = &model.trellis.paths.graph
    cdef Graph grown
    cdef Py_ssize_t n_new = max(work.n_new_labels, 1)
    if classes.n + n_new > graph.n_paths and not model.trellis.is_paper:  # New classes would add a slice.
        grown = graph[0]
        while classes.n + n_new > grown.n_paths and trellis.graph_grow(&grown):
            pass
        graph = &grown
    cdef Py_ssize_t n_features = max(work.example.n, <Py_ssize_t>model.stream.holdout.max_features)
    cdef Capacity needed = Capacity(graph.n_edges, n_features + 1, classes_needed(model, k), model.dense.n_axes > 0)
    if not reserve_arena(model, work, graph, needed):
        return False
    work.rerank.shortlist.n = work.dense.n_neighbors = work.dense.n_ranked = 0
    return not needed.has_vectors or dense.reserve_arrays(&work.dense, model.dense.stride, classes.id_bound + n_new)


cdef bint reserve_lists(const Model* model, Workspace* work, Py_ssize_t n_listed) noexcept nogil:
    """Make room to score so many classes by the terms that were just looked up, and later by a held-out example's.

    The present example needs no such room if it is held out, because one of the latest class is never drawn.
    """
    cdef const ExampleTerms* terms = &work.rerank.terms
    cdef Py_ssize_t n_held_out = model.stream.holdout.max_features
    return not model.context.has_reranker or rerank.reserve_lists(
        &work.rerank, max(terms.n_rare_postings, MAX_RARE_CLASSES * n_held_out), max(terms.n_common, n_held_out),
        min(n_listed, work.capacity.classes),
    )


cdef void workspace_free(Workspace* work) noexcept nogil:
    """Free the workspace, and leave it empty and ready for use."""
    cdef CustomLoss custom_loss = work.trellis.custom_loss
    features.featuriser_free(&work.featuriser)
    features.example_free(&work.example)
    release(work.block)
    release(work.dense.block)
    release(work.trellis.update.hits)
    release(work.rerank.terms.rare)
    release(work.rerank.terms.matches)
    memset(work, 0, sizeof(Workspace))
    work.trellis.custom_loss = custom_loss
