# Two things that the order of the labels can do to a learner.
#
# In a run, a stream brings one label or a few at a time, as a sorted file does. The edges then forget the other
# classes, and the ranker learns that the latest class is always right. In a burst of rare classes, it learns that
# being small is what makes a class right.
#
# These functions work on copies of the state, as it will be once the example is learned.

cdef inline bint is_in_long_run(const LabelRuns* runs) noexcept nogil:
    return runs.early_share > tuning.RUN_THRESHOLD and runs.n_examples_in_runs >= tuning.MIN_RUN_EXAMPLES


cdef inline uint64_t run_length_of(const LabelRuns* runs, int32_t class_id) noexcept nogil:
    return runs.run_length if runs.latest_class == <uint64_t>class_id + 1 else 0


cdef inline double examples_before_run(
    const LabelRuns* runs, const Context* context, int32_t class_id, double weight
) noexcept nogil:
    """Return the class's examples, plus one, less its present run, or a long run would come to look normal."""
    cdef const Class* record = context.classes.records + class_id
    cdef double weighted = current_totals(record, &context.clock).examples
    cdef double n = weighted / weight if context.has_reranker else record.n_examples
    return n - run_length_of(runs, class_id) + 1


cdef int32_t earliest_label(
    const LabelRuns* runs, const Context* context, const LabelSet* labels, double weight
) noexcept nogil:
    """Return the label that came back soonest for its frequency, or NO_CLASS if the example has none."""
    cdef int32_t class_id, earliest = NO_CLASS
    cdef double lateness, least = INFINITY
    if labels.n == 1:
        return labels.labels[0].class_id
    for i in range(labels.n):
        class_id = labels.labels[i].class_id
        last_seen, lateness = context.classes.records[class_id].last_seen, 1e300
        if last_seen:
            lateness = (context.n_examples + 1 - last_seen) * examples_before_run(runs, context, class_id, weight)
        if lateness < least:
            earliest, least = class_id, lateness
    return earliest


cdef bint is_early(
    const LabelRuns* runs, const Context* context, int32_t class_id, Py_ssize_t n_labels, double weight
) noexcept nogil:
    """Return whether the class is back far sooner than its frequency predicts. Among more labels it must be sooner."""
    cdef uint64_t run_length = run_length_of(runs, class_id)
    cdef double gap = context.n_examples + 1 - context.classes.records[class_id].last_seen
    cdef double own = n_labels * examples_before_run(runs, context, class_id, weight)
    cdef double weighted = context.weighted_examples + weight
    # The class's usual gap is `overall / own`, where both counts leave out its present run.
    cdef double overall = weighted / weight - 1 if context.has_reranker else context.n_scored
    overall += (3.0 if run_length else 0.0) - run_length  # With the 3, a stream that is one run so far counts as one.
    return gap <= tuning.MAX_EARLY_GAP and tuning.EARLY_RATIO * gap * own < overall


cdef bint advance_runs(
    LabelRuns* runs, const Context* context, const LabelSet* labels, double weight, bint counts
) noexcept nogil:
    """Add the example, and return whether it is in a run. `counts` is False for one that is mostly a duplicate."""
    cdef int32_t class_id = earliest_label(runs, context, labels, weight)
    cdef bint came_early, is_in_run
    if class_id == NO_CLASS:  # This ends a run, or a rare tag between untagged examples would seem to repeat.
        runs.latest_class = runs.run_length = 0
        return is_in_long_run(runs)
    # A new class and a duplicate say nothing about the order of the labels.
    if counts and context.classes.records[class_id].last_seen:
        came_early = is_early(runs, context, class_id, labels.n, weight)
        runs.early_share += tuning.EARLY_SHARE_RATE * (came_early - runs.early_share)
        runs.early_share = runs.early_share if runs.early_share >= 1e-30 else 0
        is_in_run = runs.early_share > tuning.RUN_THRESHOLD
    else:
        is_in_run = is_in_long_run(runs)
    runs.run_length = run_length_of(runs, class_id) + counts
    runs.latest_class = class_id + 1
    runs.n_examples_in_runs += is_in_run
    return is_in_run


cdef inline bint is_in_rare_burst(const ClassSizes* sizes) noexcept nogil:
    return sizes.rare_share > tuning.MAX_RARE_SHARE


cdef void advance_class_sizes(ClassSizes* sizes, const Context* context, int32_t class_id) noexcept nogil:
    """Add an example of the class to the share of rare ones, and to a running quantile of the log counts."""
    cdef double examples = current_totals(context.classes.records + class_id, &context.clock).examples
    cdef bint is_rare = natural_log(max(examples, 1.0)) < sizes.usual_log_count
    cdef double rate = tuning.USUAL_SIZE_RATE_EXAMPLES / (context.n_examples + 1)
    rate = max(tuning.MIN_USUAL_SIZE_RATE, min(rate, tuning.MAX_USUAL_SIZE_RATE))
    sizes.rare_share += (is_rare - sizes.rare_share) / tuning.RARE_SHARE_WINDOW + 1e-30
    if is_in_rare_burst(sizes):
        rate *= tuning.RARE_BURST_SLOWDOWN
    sizes.usual_log_count = max(0.0, sizes.usual_log_count + rate * (tuning.USUAL_SIZE_QUANTILE - is_rare))
