# What the dense index learns from an example, within the budget.

cdef bint fits_with(const Model* model, Growth growth, size_t limit) noexcept nogil:
    """Return whether what cannot be dropped stays within the limit after that growth, or there is no budget."""
    if model.budget.max_bytes == 0:
        return True
    return min_bytes(model, &model.trellis.paths.graph, model.context.classes.id_bound, growth) <= limit


cdef inline Growth mark_axes(const Model* model, Workspace* work, const DensePlan* plan, bint numbers) noexcept nogil:
    """Mark the new vector columns, and with `numbers` the number columns too. Each call replaces the earlier marks."""
    return dense.choose_new_axes(&model.columns, &work.featuriser, &model.context, plan, numbers)


cdef Growth plan_new_axes(const Model* model, Workspace* work, const DensePlan* plan) noexcept nogil:
    """Mark the columns that get axes. Numbers stay sparse features if there is only one, or too little room."""
    cdef Growth with_numbers = mark_axes(model, work, plan, True)
    if with_numbers.axes == 0:
        return with_numbers
    cdef Growth vectors_alone = mark_axes(model, work, plan, False)
    cdef size_t n_axes = model.dense.n_axes + with_numbers.axes
    cdef size_t n_number_axes = n_axes - model.columns.vector_axes - vectors_alone.axes
    cdef bint has_room = fits_with(model, with_numbers, model.budget.max_bytes // 2)
    if n_axes == 1 or n_number_axes > MAX_NUMBER_AXES or not has_room:
        return vectors_alone
    return mark_axes(model, work, plan, True)


cdef Status reserve_dense(Model* model, Workspace* work, const DensePlan* plan) noexcept nogil:
    """Make room in the dense index. There is never anything to cancel."""
    cdef Growth growth = plan_new_axes(model, work, plan)
    if growth.axes:
        if not fits_with(model, growth, model.budget.max_bytes):
            return VECTOR_OVER_BUDGET
        if not rerank.reranker_reserve_vectors(&model.reranker):
            return NO_MEMORY
    cdef bint is_reserved = dense.reserve_vector(
        &model.dense, &work.dense, &model.context, &work.labels, &work.rerank.by_vector, plan, growth.axes
    )
    return DONE if is_reserved else NO_MEMORY


cdef void drop_corrected_exemplars(Model* model, Workspace* work) noexcept nogil:
    """Drop this very vector from the listed classes that it used to have, or they would go on winning by it."""
    cdef const Shortlist* shortlist = &work.rerank.shortlist
    for i in range(shortlist.n):
        if stream.is_old_label(&work.stream, &model.context, &work.labels, shortlist.classes[i]):
            dense.drop_identical_exemplar(&model.dense, shortlist.classes[i], work.dense.neighbor_stats + i)


cdef void replay_exemplars(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Replay a few exemplars. A replay with a search overwrites the shortlist."""
    cdef int32_t class_id = work.labels.labels[0].class_id if work.labels.n else 0
    cdef ExemplarRef held_out
    if not plan.replays_other_classes:
        dense.replay_exemplars(&model.dense, &work.dense, &model.context, class_id)
        return
    for _ in range(tuning.N_SEARCHED_REPLAYS):
        held_out = dense.replay_with_search(&model.dense, &work.dense, &model.context, n_vector_positions(model))
        if held_out.class_id != NO_CLASS and held_out.class_id != class_id:
            score_held_out_exemplar(model, work, held_out)


cdef void commit_dense(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    cdef double trust
    if model.dense.n_axes == 0 and work.dense.n_axes:  # This example starts the index.
        rerank.reset_ranker(&model.reranker, BY_VECTOR)
        rerank.reset_ranker(&model.reranker, BY_BOTH)
        trust = max(1.0, min(work.dense.n_axes / tuning.AXES_PER_VECTOR_TRUST, tuning.MAX_VECTOR_TRUST))
        model.reranker.by_vectors[<int>BY_BOTH].weights[<int>pair.VECTOR_LOG_PROB] *= trust
    dense.commit_vector(
        &model.dense, &work.dense, &model.columns, &work.featuriser, &model.context, &work.labels, &plan.dense
    )
    if not (work.dense.is_present and work.rerank.shortlist.n):  # The rest needs the vector's scores.
        return
    dense.update_bandwidth(&model.dense, &work.dense, work.rerank.shortlist.n)
    if plan.corrects_old_labels:
        drop_corrected_exemplars(model, work)
    if plan.dense.is_stored:
        if model.context.forgetting:
            dense.decay_random_class(&model.dense, &model.context)
        replay_exemplars(model, work, plan)
