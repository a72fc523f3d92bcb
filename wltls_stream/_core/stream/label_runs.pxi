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
    return runs.run_length if runs.latest_class == <uint64_t>(class_id + 1) else 0


cdef inline double examples_before_run(const LabelRuns* runs, const Context* context, int32_t class_id) noexcept nogil:
    """Return the class's examples, plus one, less its present run, or a long run would come to look normal."""
    cdef double n_examples = context.classes.records[canonical_class(&context.classes, class_id)].n_examples
    return max(n_examples - run_length_of(runs, class_id), 0.0) + 1


cdef int32_t earliest_label(const LabelRuns* runs, const Context* context, const LabelSet* labels) noexcept nogil:
    """Return the label that came back soonest for its frequency. The example must have one."""
    cdef int32_t class_id, earliest = labels.labels[0].class_id
    cdef double lateness, least = INFINITY
    for i in range(labels.n if labels.n > 1 else 0):
        class_id = labels.labels[i].class_id
        last_seen = context.classes.records[class_id].last_seen
        lateness = (context.n_examples + 1 - last_seen) * examples_before_run(runs, context, class_id)
        if last_seen and lateness < least:
            earliest, least = class_id, lateness
    return earliest


cdef bint add_gap(LabelRuns* runs, const Context* context, double gap, double own, uint64_t run_length) noexcept nogil:
    """Count a label that is back after `gap` examples, and return whether the stream is then in a run.

    The label's usual gap is `overall / own`, where both counts leave out its present run.
    """
    # Adding 3 lets a label count as early even when its run is the whole stream so far, where the count would be 0.
    cdef double overall = <double>context.n_scored - run_length + (3 if run_length else 0)
    cdef bint is_early = gap <= tuning.MAX_EARLY_GAP and tuning.EARLY_RATIO * gap * own < overall
    update_share(&runs.early_share, is_early, tuning.EARLY_SHARE_WINDOW)
    return runs.early_share > tuning.RUN_THRESHOLD


cdef bint advance_runs(LabelRuns* runs, const Context* context, const LabelSet* labels, bint is_new) noexcept nogil:
    """Add the example, and return whether it is in a run.

    A new class says nothing about the order of the labels. Nor does a duplicate, for which `is_new` is False.
    """
    cdef int32_t class_id = earliest_label(runs, context, labels) if labels.n else NO_CLASS
    cdef uint64_t run_length = run_length_of(runs, class_id)
    cdef bint is_in_run = is_in_long_run(runs)
    if class_id == NO_CLASS:
        if is_new:
            gap = 1.0 if run_length else INFINITY
            is_in_run = add_gap(runs, context, gap, runs.n_untagged - run_length + 1.0, run_length)
        runs.n_untagged += is_new
    elif is_new and context.classes.records[class_id].last_seen:
        gap = context.n_examples + 1 - context.classes.records[class_id].last_seen
        # Among more labels, one is more likely to be early by chance.
        is_in_run = add_gap(runs, context, gap, labels.n * examples_before_run(runs, context, class_id), run_length)
    runs.latest_class, runs.run_length = class_id + 1, run_length + is_new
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
