# Changes to a whole class: removing it, merging it into another, and decaying it after it has drifted.

cdef void forget_examples_of(Model* model, int32_t class_id) noexcept nogil:
    """Drop what the model stores of the class's single examples, and what the head has learned of it."""
    stream.stream_forget_class(&model.stream, &model.context, class_id)
    rerank.reranker_reset_class(&model.reranker, class_id)
    if model.dense.n_axes:
        dense.drop_exemplars(&model.dense, class_id)


cdef void remove_class(Model* model, int32_t class_id) noexcept nogil:
    """Free the class's path, and drop all that is its own. The shared weights that it shaped stay."""
    cdef Classes* classes = &model.context.classes
    forget_examples_of(model, class_id)
    stream.stream_remove_class(&model.stream, class_id)
    if model.dense.n_axes:
        dense.remove_prototype(&model.dense, class_id, classes.n == 1)
    trellis.paths_assign(&model.trellis.paths, classes.records[class_id].path, NO_CLASS)
    classes.n_merged -= classes.records[class_id].merged_into != 0
    free_class_record(classes, class_id)
    model.edits += 1
    if model.context.has_reranker:
        tombstone_class(model, class_id)
    model.version += 1


cdef inline void free_class_record(Classes* classes, int32_t class_id) noexcept nogil:
    classes.records[class_id] = blank_class(NO_PATH, 0)
    classes.n -= 1
    classes.first_free = min(classes.first_free, class_id)


cdef inline void pool_shares(float* share, uint8_t* n_results, float other_share, int other_results) noexcept nogil:
    """Replace a share by its mean with another, each weighted by its number of results."""
    share[0] = min(1.0, (share[0] * n_results[0] + other_share * other_results) / max(n_results[0] + other_results, 1))
    n_results[0] = min(n_results[0] + other_results, tuning.CLASS_STATS_WINDOW)


cdef void merge_class(Model* model, int32_t class_id, int32_t into) noexcept nogil:
    """Let the class answer under the label of `into`, which takes over its figures. It keeps its path and postings."""
    cdef Class* merged = model.context.classes.records + class_id
    cdef Class* target = model.context.classes.records + into
    target.n_examples = min(<uint64_t>target.n_examples + merged.n_examples, <uint64_t>0xFFFFFFFFU)
    pool_shares(&target.recall, &target.n_recall_results, merged.recall, merged.n_recall_results)
    pool_shares(&target.precision, &target.n_precision_results, merged.precision, merged.n_precision_results)
    model.context.classes.n_merged += merged.merged_into == 0
    merged.merged_into, merged.n_examples, merged.n_recall_results, merged.n_precision_results = into + 1, 0, 0, 0
    model.edits += 1
    model.version += 1


cdef void decay_class(Model* model, int32_t class_id) noexcept nogil:
    """Leave so little of a drifted class's past that a few new examples outweigh it. If it is too soon, do nothing."""
    cdef Context* context = &model.context
    cdef Class* record = context.classes.records + class_id
    if context.n_examples < model.gc.next_decay or model.gc.terms_left:
        return
    rerank.apply_class_decay(record, &context.clock)
    cdef double decay = tuning.EXAMPLES_AFTER_DRIFT / max(record.totals.examples, 1e-12)
    record.cusum = 0
    if decay > tuning.MAX_DRIFT_DECAY:
        return
    start_class_decay(model, class_id, decay)
    forget_examples_of(model, class_id)
    if model.dense.n_axes:
        dense.decay_prototype(&model.dense, class_id, decay)
    model.gc.next_decay = context.n_examples + n_terms(model) // tuning.DECAY_TERMS_PER_EXAMPLE
    model.edits += 1
