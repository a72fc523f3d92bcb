# The stream's entry points. `plan_example` combines the tests for duplicates, runs and bursts of rare classes.

cdef inline double probability_by_terms(const Observation* seen, const Context* context) noexcept nogil:
    """Return the probability that a classifier's reranker gave the right class by the example's terms, or else 0."""
    cdef const Shortlist* shortlist = &seen.rerank.shortlist
    if context.is_multilabel or not (context.has_reranker and seen.example.n) or seen.labels.labels[0].position < 0:
        return 0
    return shortlist.p_in_shortlist * shortlist.probs[seen.labels.labels[0].position] / shortlist.normaliser


cdef inline bint is_seeding(const Stream* stream, const Context* context, const LabelSet* labels) noexcept nogil:
    """Return whether this is the second new class in a row, as when a model is given one example of each."""
    cdef int32_t latest = latest_class(stream)
    if context.is_multilabel or not labels.labels[0].is_new:
        return False
    return latest == NO_CLASS or context.classes.records[latest].n_examples == 1


cdef Plan plan_guess(StreamWorkspace* work, const Observation* seen) noexcept nogil:
    """Plan for a label that the model has guessed. It says nothing of the stream.

    The weights that all classes share do not learn, or a run of rejections would teach them to prefer the runner-up.
    """
    cdef Plan plan
    memset(&plan, 0, sizeof(Plan))
    work.is_held_out, plan.outdated_class, plan.count = False, NO_CLASS, 1
    plan.weight = plan.sum_weight = plan.dense.weight = plan.dense.count_weight = seen.sample.weight
    plan.rerank.lr = plan.dense.lr = min(seen.sample.weight, tuning.MAX_LR)
    plan.updates_edges = plan.dense.updates_weights = plan.rerank.updates_term_class_weights = True
    return plan


cdef Plan plan_example(
    const Stream* stream, StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Decide how much a scored example counts, and which parts learn from it. Its labels must have their classes."""
    cdef Plan plan
    if seen.sample.is_guess:
        return plan_guess(work, seen)
    work.label_key = label_key_of(seen.labels, context)

    # A duplicate counts for little, or the model would overfit it. It scores well only because it is stored already,
    # so it teaches the reranker, whose weights must suit new examples, only as far as it is new.
    work.is_in_second_pass = is_second_pass(&stream.duplicates)
    work.novelty = weigh_duplicate(stream, work, context, seen)
    cdef bint is_mostly_new = work.novelty > 0.5
    plan.weight = plan.dense.weight = seen.sample.weight
    plan.count = max(work.novelty, tuning.DUPLICATE_WEIGHT) if context.has_reranker else 1
    plan.sum_weight = plan.dense.count_weight = max(seen.sample.weight * plan.count, 1e-12)
    plan.dense.is_stored = is_mostly_new
    plan.rerank.lr = plan.dense.lr = min(seen.sample.weight, tuning.MAX_LR) * max(work.novelty, 1e-9)
    plan.corrects_old_labels = seen.dense.is_present and work.is_repeated_correction

    # In a run of one label the latest class is nearly always right, so the weights that all classes share do not learn.
    # Replays supply the other classes, and a few of the run's examples are held out, to teach the rankers later.
    cdef bint was_in_run = is_in_long_run(&stream.runs)
    cdef bint may_hold_out = was_in_run and is_mostly_new and not work.is_duplicate
    work.next_runs = stream.runs
    work.is_in_run = advance_runs(&work.next_runs, context, seen.labels, is_mostly_new)
    work.is_held_out = may_hold_out and should_hold_out(stream, context, seen)
    plan.updates_edges = plan.rerank.updates_term_class_weights = not work.is_held_out
    plan.rerank.updates_term_weights = not (work.is_in_run or work.is_held_out)
    plan.rerank.damps_absent_tags = plan.replays_other_classes = work.is_in_run
    plan.dense.updates_weights = not work.is_in_run
    plan.dense.holdout_spacing = tuning.VECTOR_HOLDOUT_SPACING if may_hold_out else 0
    plan.dense.trusts_new_columns = not was_in_run  # The column may belong to the run's class alone.
    plan.dense.is_in_run = is_in_long_run(&work.next_runs)

    # An answer that was right and sure has almost no gradient, so its steps are not worth their time. The edges
    # still learn if they did not rank it first, or they would come to rely on the reranker. In a run of one label
    # no step is skipped, because the latest class gets a high probability whatever the example is.
    cdef double p_right = 0 if work.is_in_run else probability_by_terms(seen, context)
    plan.updates_edges &= p_right < tuning.SURE_FOR_EDGES or seen.labels.labels[0].position > 0
    plan.rerank.updates_term_weights &= p_right < tuning.SURE_FOR_TERMS
    plan.rerank.updates_term_class_weights &= p_right < tuning.SURE_FOR_TERMS

    # A burst of rare classes would teach the rankers that small classes are right.
    work.next_class_sizes = stream.class_sizes
    if context.has_reranker and not context.is_multilabel and not work.is_in_run and is_mostly_new:
        advance_class_sizes(&work.next_class_sizes, context, work.label_key)
    plan.rerank.updates_rankers = not (work.is_in_run or is_in_rare_burst(&work.next_class_sizes))

    # While classes get their first examples, the right one is never on the shortlist. The rankers must not learn that.
    work.is_seeding = is_seeding(stream, context, seen.labels)
    plan.rerank.updates_rankers &= not work.is_seeding

    # In a second pass, even an example that seems new is probably a copy.
    if work.is_in_second_pass:
        plan.rerank.updates_rankers = plan.rerank.updates_term_weights = False
        plan.rerank.updates_term_class_weights &= work.is_mispredicted_again
    plan.outdated_class = confident_mistake(work, context, seen)
    return plan


cdef bint reserve_stream(Stream* stream, StreamWorkspace* work, Py_ssize_t n_features, size_t limit) noexcept nogil:
    """Make room to commit the example, with fingerprints of at most `limit` bytes. Cancel after a failure too."""
    work.reserved_features, work.reserved_examples = NULL, NULL
    if work.is_held_out and not reserve_held_out(&stream.holdout, work, n_features):
        return False
    return fingerprints_reserve(&stream.fingerprints, wanted_size(&stream.fingerprints, limit))


cdef void cancel_stream(StreamWorkspace* work) noexcept nogil:
    release(work.reserved_features)
    release(work.reserved_examples)


cdef int32_t commit_stream(
    Stream* stream, StreamWorkspace* work, Context* context, const Observation* seen, const Plan* plan, size_t limit
) noexcept nogil:
    """Record an example that the context has just counted. Return a class that has drifted, or NO_CLASS."""
    grow_fingerprints(&stream.fingerprints, limit)
    if seen.sample.is_guess:
        return NO_CLASS
    remember_example(stream, work, context, seen)
    update_new_item_rates(&stream.duplicates, context, seen, work.is_duplicate)
    if plan.outdated_class != NO_CLASS:
        count_fingerprint(&stream.fingerprints, mistake_fingerprint(context.n_examples), work.label_key)
    stream.runs, stream.class_sizes = work.next_runs, work.next_class_sizes
    for i in range(seen.labels.n):
        context.classes.records[seen.labels.labels[i].class_id].last_seen = context.n_examples
    if work.is_held_out:
        hold_out(&stream.holdout, work, context, seen, plan.sum_weight)
    cdef int32_t drifted = detect_drift(stream, work, context, seen)
    record_result(stream, work, context, seen)
    return drifted


cdef void stream_init(Stream* stream) noexcept nogil:
    """Set up a zeroed stream. It is assumed to start in a run, so that a sorted file does no harm at its start."""
    stream.runs.early_share = 1


cdef size_t stream_bytes(const Stream* stream) noexcept nogil:
    return fingerprint_bytes(stream.fingerprints.size) + holdout_bytes(&stream.holdout)


cdef void stream_shrink(Stream* stream, size_t limit, uint64_t* random_state) noexcept nogil:
    """Bring the fingerprints, and the held-out examples, each within so many bytes."""
    while fingerprint_bytes(stream.fingerprints.size) > limit:
        halve_fingerprints(&stream.fingerprints)
    while holdout_bytes(&stream.holdout) > limit:
        holdout_remove(&stream.holdout, random_below(random_state, stream.holdout.n))


cdef void stream_forget_class(Stream* stream, const Context* context, int32_t class_id) noexcept nogil:
    """Forget which examples had the class."""
    if context.is_multilabel:  # A label key does not say which tags are in its set.
        clear_fingerprints(&stream.fingerprints)
    drop_label_key(&stream.fingerprints, class_id)
    for end in range(stream.holdout.n, 0, -1):
        if stream.holdout.examples[end - 1].class_id == class_id:
            holdout_remove(&stream.holdout, end - 1)


cdef void stream_remove_class(Stream* stream, int32_t class_id) noexcept nogil:
    """End the present run if it is of a class that is being removed."""
    if latest_class(stream) == class_id:
        stream.runs.latest_class = stream.runs.run_length = 0


cdef void stream_free(Stream* stream) noexcept nogil:
    clear_fingerprints(&stream.fingerprints)
    while stream.holdout.n:
        holdout_remove(&stream.holdout, 0)
