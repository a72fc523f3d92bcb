# What an example's terms learn: their edge weights, their statistics and their postings.

cdef enum:
    MAX_SELECTED_PATHS = 2 * MAX_TAGS + 64  # This has room for every label and its rivals.


cdef void select_example_edges(const Model* model, Workspace* work) noexcept nogil:
    """Select the edges of the labels' paths and of their best rivals. A tagger has one more rival for each tag."""
    cdef const Decoding* decoding = &work.trellis.decoding
    cdef const LabelSet* labels = &work.labels
    cdef int32_t paths[MAX_SELECTED_PATHS]
    cdef Py_ssize_t i, n = labels.n, depth = learning_depth(model, work)
    cdef Py_ssize_t n_rivals = min(tuning.N_RIVALS, depth // 2) if has_narrow_search(model) else tuning.N_RIVALS
    n_rivals += labels.n if model.settings.is_multilabel else 0
    for i in range(labels.n):
        paths[i] = model.context.classes.records[labels.labels[i].class_id].path
    for i in range(min(decoding.n_ranked, depth)):
        if n == labels.n + n_rivals:
            break
        paths[n] = decoding.paths[i]
        n += is_rival(labels, &model.context, decoding.classes[i])
    trellis.select_edges(&model.trellis, &work.trellis, decoding.margins, paths, labels.n, n)


cdef inline bint has_votes(const Model* model) noexcept nogil:
    """Return whether votes can be relied on to find a class by a term that has no edge weight."""
    return shortlist_length(model) - n_trellis_positions(model) >= tuning.MIN_RELIABLE_VOTED_CLASSES


cdef bint reserve_edge_weights(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Plan the AROW step. The caller must cancel the edges after a failure too."""
    if plan.updates_edges and not is_vector_alone(work):
        select_example_edges(model, work)
        trellis.gate_new_weights(&model.trellis, &work.trellis, has_votes(model))
    return trellis.reserve_edges(&model.trellis, &work.trellis, plan.sum_weight, model.context.has_reranker)


cdef inline bint reserve_terms(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Make room in the inverted index.

    A new term is stored without a block if the example has one label and is no duplicate, and the term gets no edge
    weight. Its count and its sum can then be read from its only posting.
    """
    cdef bint is_plain = work.labels.n == 1 and plan.count == 1
    cdef bint allows_singletons = is_plain and has_votes(model) and not model.trellis.is_paper
    return rerank.reserve_terms(&model.reranker, &work.rerank, &work.labels, &model.context, allows_singletons)


cdef void commit_terms(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Take the AROW step, and add the example to its terms. The head must have learned from them by now."""
    cdef ExampleTerms* terms = &work.rerank.terms
    cdef Inputs* inputs = &work.trellis.decoding.inputs
    model.term_bytes += rerank.move_terms(&model.reranker, &work.rerank, &model.context)
    for i in range(n_term_inputs(model, work)):
        inputs.rows[i] = &terms.blocks[inputs.terms[i]].row
    model.term_bytes += trellis.commit_edges(&model.trellis, &work.trellis)
    # Forgetting comes after the step, because the step was planned on the variances as they were.
    for i in range(terms.n if terms.has_stale_term else 0):
        apply_lazy_decay(model, terms.blocks[i])
    rerank.commit_terms(&model.reranker, &work.rerank, &work.labels, &model.context, plan.sum_weight, plan.count)
    model.has_integer_keys |= work.example.has_integer_key
