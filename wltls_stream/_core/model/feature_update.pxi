# What an example's features learn: their records, their edge weights and their postings.

cdef enum:
    MAX_SELECTED_PATHS = 2 * MAX_TAGS + 64  # This has room for every label and its rivals.


cdef void select_example_edges(const Model* model, Workspace* work) noexcept nogil:
    """Select the edges of the labels' paths and of their best rivals. A tagger has one more rival for each tag."""
    cdef const Decoding* decoding = &work.trellis.decoding
    cdef const LabelSet* labels = &work.labels
    cdef int32_t paths[MAX_SELECTED_PATHS]
    cdef Py_ssize_t i, n = labels.n, n_rivals = tuning.N_RIVALS + (labels.n if model.settings.is_multilabel else 0)
    for i in range(labels.n):
        paths[i] = model.context.classes.records[labels.labels[i].class_id].path
    for i in range(min(decoding.n_ranked, learning_depth(model))):
        if n == labels.n + n_rivals:
            break
        paths[n] = decoding.paths[i]
        n += is_rival(labels, &model.context, decoding.classes[i])
    trellis.select_edges(&model.trellis, &work.trellis, decoding.margins, paths, labels.n, n)


cdef bint reserve_edge_weights(Model* model, Workspace* work, const Plan* plan) noexcept nogil:
    """Plan the AROW step. The caller must cancel the edges after a failure too."""
    cdef bint has_votes = shortlist_length(model) - n_trellis_positions(model) >= tuning.MIN_RELIABLE_VOTED_CLASSES
    if plan.updates_edges and not is_vector_alone(work):
        select_example_edges(model, work)
        trellis.gate_new_weights(&model.trellis, &work.trellis, work.feature_counts, &model.context, has_votes)
    return trellis.reserve_edges(&model.trellis, &work.trellis, plan.count_weight, model.context.has_reranker)


cdef bint reserve_new_features(Model* model, Workspace* work) noexcept nogil:
    """Make room for the unknown features, and copy their keys. After a failure there is nothing to cancel."""
    if work.n_unknown == 0:
        return True
    if not table_reserve(&model.features, work.n_unknown):
        return False
    for i in range(work.example.n):
        if work.features[i] != &work.unknown:
            continue
        work.reserved_keys[i] = work.example.entries[i].key
        if not own_key(work.reserved_keys + i):
            for j in range(i):
                if work.features[j] == &work.unknown:
                    release_key(work.reserved_keys + j)
            return False
    return True


cdef void commit_features(Model* model, Workspace* work, double weight) noexcept nogil:
    """Add the unknown features, take the AROW step, and count the example in every feature."""
    cdef Feature* feature
    for i in range(work.example.n):
        if work.features[i] == &work.unknown:
            feature = <Feature*>table_add(&model.features, work.reserved_keys[i], work.example.entries[i].hash)
            feature.row.epoch = model.context.clock.epoch
            model.feature_bytes += record_bytes(&feature.key)
            work.features[i] = feature
            work.trellis.decoding.inputs.rows[i] = &feature.row
    model.feature_bytes += trellis.commit_edges(&model.trellis, &work.trellis)
    # Forgetting comes after the step, because the step was planned on the variances as they were.
    for i in range(work.example.n):
        feature = work.features[i]
        if feature.row.epoch != model.context.clock.epoch:
            apply_lazy_decay(model, feature)
        feature.examples += weight
        feature.last_seen = model.context.n_examples


cdef void count_tagged_example(Workspace* work, double weight) noexcept nogil:
    """Add the example once to each term's sum, so that a tag's share of that sum is its probability given the term."""
    cdef const Feature* feature
    cdef Term* term
    cdef bint is_first_term
    for i in range(work.example.n):
        term, feature = work.rerank.terms.terms[i], work.features[i]
        if term:  # A feature has no term until it comes with a tag, so its first term counts its earlier examples.
            is_first_term = term.n == 0 and not (feature.terms[0] and feature.terms[1])
            term.totals.sum += work.rerank.terms.values[i] * (feature.examples if is_first_term else weight)


cdef void commit_postings(Model* model, Workspace* work, double weight) noexcept nogil:
    model.feature_bytes += rerank.move_terms(&work.rerank)
    for i in range(work.example.n):
        work.features[i].terms[work.example.entries[i].value < 0] = work.rerank.terms.terms[i]
    if model.settings.is_multilabel:
        count_tagged_example(work, weight)
    model.feature_bytes += rerank.commit_postings(&model.reranker, &work.rerank, &work.labels, &model.context, weight)
