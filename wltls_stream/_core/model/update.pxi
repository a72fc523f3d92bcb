# The one update path, for a classifier's single label and for a tagger's list.
#
# Learning is all or nothing. The example is first scored, which only reads. Each part then reserves the memory that
# it needs, which can fail but changes nothing that the model has learned. Last, each part commits, which cannot fail.

cdef Status learn(Model* model, Workspace* work, int32_t* class_ids, Py_ssize_t n, Sample sample) noexcept nogil:
    """Learn an example that has been through `forward`, with n labels.

    A class id of NO_CLASS asks for a new class, and on success is replaced by that class's id.
    """
    cdef LabelSet* labels = &work.labels
    cdef ClassCheckpoint checkpoint
    cdef Observation seen
    cdef Plan plan
    cdef Status status = DONE
    cdef Py_ssize_t i, n_new = 0

    make_shortlist(model, work)  # The example is scored before the model knows anything of its labels.
    labels.n = n
    for i in range(n):
        labels.labels[i] = Label(class_id=class_ids[i], position=-1, is_new=class_ids[i] == NO_CLASS, error=0)
        n_new += class_ids[i] == NO_CLASS
    rerank.match_labels(labels, &work.rerank, &model.context)

    if n_new:
        checkpoint = ClassCheckpoint(
            graph=model.trellis.paths.graph, id_bound=model.context.classes.id_bound,
            random_state=model.context.random_state,
        )
        status = make_room_for_classes(model, n_new)
    if status == DONE:
        seen = observe(model, work, sample)
        for i in range(n):
            if labels.labels[i].is_new:
                class_ids[i] = labels.labels[i].class_id = add_class(model, work)
        if n > 1:  # The order in which the caller gave the tags must not change the model.
            qsort(labels.labels, n, sizeof(Label), compare_class_ids)
        plan = stream.plan_example(&model.stream, &work.stream, &model.context, &seen)
        status = reserve(model, work, &plan)

    if status == DONE:
        if not sample.is_guess:
            update_usual_weight(model, sample.weight)
        commit(model, work, &seen, &plan)
    elif n_new:
        undo_new_classes(model, labels, &checkpoint)
    return status


cdef bint has_learned(const Model* model, Workspace* work, const int32_t* class_ids, Py_ssize_t n) noexcept nogil:
    """Return whether `learn` would take the example with these n classes for a duplicate."""
    make_shortlist(model, work)
    work.labels.n = n
    for i in range(n):
        work.labels.labels[i] = Label(class_id=class_ids[i], position=-1, is_new=False, error=0)
    rerank.match_labels(&work.labels, &work.rerank, &model.context)
    return stream.is_duplicate(&work.stream, &model.context, &work.labels)


cdef int compare_class_ids(const void* a, const void* b) noexcept nogil:
    return (<const Label*>a).class_id - (<const Label*>b).class_id


cdef inline double relative_weight(const Model* model, double weight) noexcept nogil:
    """Return the weight in units of the usual one, so that the scale of the weights does not matter."""
    if not model.trellis.is_paper:  # No example outweighs all before it, or a light first one would distort the rest.
        weight = min(weight / (model.usual_weight or weight), model.context.n_examples + 2.0)
    return max(1e-12, min(weight, 1e12))


cdef inline void update_usual_weight(Model* model, double weight) noexcept nogil:
    """Move towards the weight by ever smaller steps. Unlike a mean, this ignores how far off a weight is."""
    cdef double usual = model.usual_weight or weight
    cdef double n = model.context.n_examples + 1, early = tuning.FIRST_WEIGHTS / n
    cdef double step = 1 + tuning.USUAL_WEIGHT_STEP / n + early * early * early
    model.usual_weight = max(usual / step, min(weight, usual * step))


cdef inline Observation observe(const Model* model, Workspace* work, Sample sample) noexcept nogil:
    """Return what the stream's heuristics may see of the example. Call it before new classes are added."""
    sample.weight = relative_weight(model, sample.weight)
    cdef Similarity similarity = similarity_to_best(model, work)
    cdef bint is_known = knows_words(work) and not stream.is_off_topic(&model.stream, similarity)
    return Observation(
        example=&work.example, labels=&work.labels, rerank=&work.rerank,
        dense=&work.dense, is_known=is_known, similarity=similarity, sample=sample,
        random_state=model.context.random_state, max_holdout_bytes=stream_allowance(model),
    )


cdef Status reserve(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Reserve in each part. If one fails, cancel what has been reserved.

    The stream, the edges and the terms must be cancelled after their own failure too. The dense index never is.
    """
    cdef Status status = reserve_dense(model, work, &plan.dense) if model.settings.is_raw else DONE
    if status != DONE:
        return status
    if stream.reserve_stream(&model.stream, &work.stream, work.example.n, stream_allowance(model)):
        if reserve_edge_weights(model, work, plan):
            if reserve_terms(model, work, plan) and features.reserve_columns(&model.columns, &work.featuriser):
                return DONE
            rerank.cancel_terms(&work.rerank)
        trellis.cancel_edges(&work.trellis)
    stream.cancel_stream(&work.stream)
    return NO_MEMORY


cdef void commit(Model* model, Workspace* work, const Observation* seen, const Plan* plan) noexcept nogil:
    """Let each part learn what the plan allows. The order matters, because later parts read the new counts."""
    cdef Context* context = &model.context
    model.version += 1
    context.n_examples += 1
    context.effective_examples += plan.count
    features.commit_columns(&model.columns, &work.featuriser, context)
    cdef size_t allowance = stream_allowance(model)
    cdef int32_t drifted = stream.commit_stream(&model.stream, &work.stream, context, seen, plan, allowance)
    if plan.outdated_class != NO_CLASS and not is_vector_alone(work):
        follow_moved_terms(model, work, plan.outdated_class)
    if work.rerank.shortlist.n:
        model.reranker.head.update(&model.reranker, &work.rerank, &work.labels, context, &plan.rerank)
    commit_terms(model, work, plan)
    if model.settings.is_raw:
        commit_dense(model, work, plan)
    if plan.replays_other_classes and context.has_reranker and work.labels.n and not is_vector_alone(work):
        # In a run of one label, the edges and the ranker get examples of the other classes only in these two ways.
        replay_random_class(model, work, plan.sum_weight)
        score_held_out_example(model, work)
    if context.is_multilabel:  # This can lengthen the shortlist beyond the workspace, so it comes last.
        stream.count_tags(&model.stream, context, work.labels.n)
    run_maintenance(model, drifted, plan.weight)


cdef void run_maintenance(Model* model, int32_t drifted, double weight) noexcept nogil:
    """Do the work that follows every example, and decay the class that has drifted, if there is one."""
    gc_step(model)
    if drifted != NO_CLASS:
        decay_class(model, drifted)
    if model.context.n_examples == tuning.NUMBER_TRIAL_EXAMPLES:
        dense.end_number_trial(&model.dense, &model.columns)
    if model.context.forgetting:
        advance_forgetting(model, weight)
    if model.budget.max_bytes:
        keep_within_budget(model)
