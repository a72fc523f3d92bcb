# Learning an example's vector: reserve, and then commit. Reserving changes only capacities, so it is never cancelled.

cdef bint reserve_vector(
    DenseIndex* index, DenseWorkspace* work, const Context* context, const LabelSet* labels, const Shortlist* by_vector,
    const DensePlan* plan, size_t new_axes,
) noexcept nogil:
    """Make room for the new axes, for a row for each class, and for the example as an exemplar of each label."""
    cdef int32_t n_rows = context.classes.id_bound
    cdef size_t stride = stride_for(index.n_axes + new_axes)
    cdef double probability
    work.n_axes = index.n_axes + new_axes
    if new_axes and not reserve_arrays(work, stride, n_rows):
        return False
    if (new_axes or index.n_axes and n_rows != index.n_rows) and not index_reserve(index, work.n_axes, n_rows):
        return False
    if not (work.is_present or new_axes):
        return True
    for i in range(labels.n):
        label, probability = labels.labels[i], 0
        work.choices[i] = ExemplarChoice(is_offered=False, is_held_out=False, slot=-1)
        if not (plan.is_stored and context.has_reranker):
            continue
        if work.is_present and label.position >= 0:
            probability = by_vector.probs[label.position] / by_vector.normaliser
        if not choose_exemplar_slot(index, context, plan, label.class_id, probability, stride, work.choices + i):
            return False
    return True


cdef void update_class(
    DenseIndex* index, const DenseWorkspace* work, const Context* context, const DensePlan* plan, int32_t class_id,
    ExemplarChoice choice,
) noexcept nogil:
    """Teach one class the example. A held-out exemplar is only stored, so that it can test the ranker later."""
    cdef int32_t rivals[N_EXEMPLAR_RIVALS]
    cdef const Direction* direction = in_scale_of(index, &work.direction, class_id)
    cdef bint is_first = prototype_of(index, class_id).examples == 0
    cdef bint has_decayed = apply_lazy_decay(index, context, class_id)
    choose_rivals(work, class_id, rivals)
    store_exemplar(index, context, class_id, direction.z, rivals, choice)
    if not choice.is_held_out:
        if plan.updates_weights and not is_first:
            step_against_rivals(index, direction, class_id, rivals, plan.lr)
        add_to_mean(index, class_id, direction.z, plan.count_weight)
    if has_decayed:
        drop_old_exemplars(index, context, class_id)


cdef void keep_only_rivals(DenseWorkspace* work, const Context* context, const LabelSet* labels) noexcept nogil:
    """Take the example's own classes out of its neighbors, so that no right tag learns against another."""
    cdef Py_ssize_t i, n = 0
    for i in range(work.n_neighbors):
        work.neighbors[n] = work.neighbors[i]
        n += is_rival(labels, context, work.neighbors[i])
    work.n_neighbors = n


cdef void commit_vector(
    DenseIndex* index, DenseWorkspace* work, Columns* columns, Featuriser* featuriser, Context* context,
    const LabelSet* labels, const DensePlan* plan,
) noexcept nogil:
    """Update the axes, the scale and each label's class. The record's columns must have been committed."""
    cdef bint starts_class = False, has_new_axes = commit_axes(index, work.n_axes, columns, featuriser, context)
    if index.n_axes == 0:
        return
    for i in range(labels.n):
        if prototype_of(index, labels.labels[i].class_id).examples == 0:  # Its id may have been a removed class's.
            bias_of(index, labels.labels[i].class_id)[0] = UNSEEN_BIAS
            starts_class = True
    if not (work.is_present or has_new_axes):
        return
    index.n_examples += 1
    if has_new_axes:
        gather_values(index, work, featuriser)
    if has_new_axes or plan.is_stored:
        if update_scale(index, work, context.forgetting, plan.is_in_run, starts_class) or has_new_axes:
            standardize(index, work)
    continue_conversion(index, work)
    for i in range(labels.n):
        link_class(index, work, labels.labels[i].class_id, &context.random_state)
    keep_only_rivals(work, context, labels)
    for i in range(labels.n):
        update_class(index, work, context, plan, labels.labels[i].class_id, work.choices[i])
