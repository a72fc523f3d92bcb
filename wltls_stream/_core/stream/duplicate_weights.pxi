# The weight of an example that has come before, and the statistics that this weight depends on.
#
# An input can repeat because it was copied, as when a file is learned twice, or because it is common, as a short query
# is. A copy has nothing to teach. A common input is a new draw each time, and should count in full.
#
# The tiny constants that are added to running means keep slow subnormal numbers away.

cdef inline double ramp(double value, double low, double high) noexcept nogil:
    """Rise from 0 to 1 as the value goes from `low` to `high`."""
    return max(0.0, min((value - low) / (high - low), 1.0))


cdef double near_duplicate_probability(const Stream* stream, const Match* match) noexcept nogil:
    """Return the probability that an example which resembles an earlier one is an altered copy of it.

    It rises with how often such matches have had the same label. A weak resemblance counts only while the stream has
    many close ones.
    """
    cdef double p = ramp(match_rate(stream, match), tuning.LOW_SAME_LABEL_RATE, tuning.HIGH_SAME_LABEL_RATE)
    cdef double rate = stream.duplicates.near_duplicate_rate
    return p if match.is_close else p * ramp(rate, tuning.LOW_NEAR_DUPLICATE_RATE, tuning.HIGH_NEAR_DUPLICATE_RATE)


cdef double label_likelihood(const Context* context, const Observation* seen) noexcept nogil:
    """Return the probability that the model gave to exactly the example's labels."""
    cdef const Probabilities* probabilities = &seen.rerank.probabilities
    cdef const Shortlist* scores = seen.rerank.final_scores
    cdef Py_ssize_t position, n_listed = 0
    cdef double p, likelihood = 1
    cdef bint is_right
    if not context.is_multilabel:  # The probability that the right class is not listed is spread over all classes.
        position, likelihood = seen.labels.labels[0].position, (1 - scores.p_in_shortlist) / context.classes.n
        if position >= 0:
            likelihood += scores.p_in_shortlist * scores.probs[position] / scores.normaliser
        return likelihood
    for position in range(seen.rerank.shortlist.n):
        if probabilities.classes[position] != NO_CLASS:
            p, is_right = probability_at(probabilities, position), seen.labels.targets[position] != 0
            likelihood = max(likelihood * (p if is_right else 1 - p), 1e-30)
            n_listed += is_right
    return likelihood if n_listed >= seen.labels.n else 0


cdef double duplicate_probability(
    const Stream* stream, const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Return by Bayes's rule the probability that the labels were copied from earlier ones, and not drawn anew."""
    cdef double prior = max(0.02, min(match_rate(stream, &work.match), 0.999))
    cdef double if_copied = prior * times_labelled(&work.match, work.label_key) / work.match.total_count
    return if_copied / (if_copied + (1 - prior) * label_likelihood(context, seen))


cdef double chance_share(const Match* match, const Context* context, const Observation* seen) noexcept nogil:
    """Return how often chance would have brought this example, as a share of how often it has come.

    The expected count takes the features to be independent: it is the number of examples times each one's frequency.
    """
    cdef double expected = context.weighted_examples, unit = 1 / max(context.weighted_examples, 1e-12)
    if seen.example.n < tuning.MIN_COINCIDENCE_FEATURES:
        return 0
    for i in range(seen.example.n):
        # A feature's frequency leaves out the example's own first arrival, and counts as at most a half.
        expected *= max(0.0, min((seen.rerank.terms.counts[i] - context.mean_weight) * unit, 0.5))
        if expected < 1e-9:
            return 0
    return min(1.0, expected / (match.total_count * context.mean_weight))


cdef bint is_repeated_correction(
    const Stream* stream, const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Return whether the example once had other labels, had these the last time too, and is still mispredicted."""
    return work.match.n > 1 and work.match.latest_key == work.label_key and is_mispredicted(stream, context, seen)


cdef double novelty_of_duplicate(
    const Stream* stream, const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Return how much an example that has come before with these labels still has to teach, from 0 to 1."""
    if is_repeated_correction(stream, work, context, seen):
        return 1
    # A frequent input whose label varies must count each time, for the model to learn how likely each label is.
    if work.match.n > 1 and work.match.total_count >= MAX_COUNT:
        return 1
    # Copies keep their labels. So if repeated inputs often bring new ones, this stream's repeats are common inputs.
    cdef double p_common_input = ramp(
        stream.duplicates.label_conflict_rate, tuning.LOW_LABEL_CONFLICT_RATE, tuning.HIGH_LABEL_CONFLICT_RATE
    )
    return max((1 - work.p_duplicate) * p_common_input, chance_share(&work.match, context, seen))


cdef double weigh_duplicate(
    const Stream* stream, StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Write `is_duplicate`, `p_duplicate` and `novelty`, and return the share of its weight that the example keeps."""
    cdef Match* match = &work.match
    work.is_duplicate, work.p_duplicate, work.novelty = False, 0, 1
    if match.source == NO_MATCH:
        match_by_resemblance(match, context, seen)
    if match.source == SAME_FINGERPRINT and times_labelled(match, work.label_key):
        work.is_duplicate, work.p_duplicate = True, duplicate_probability(stream, work, context, seen)
        work.novelty = novelty_of_duplicate(stream, work, context, seen)
        return max(work.novelty, tuning.DUPLICATE_WEIGHT)
    if match.source == RESEMBLANCE and match.has_same_label:
        work.p_duplicate = near_duplicate_probability(stream, match)
        work.novelty = 1 - work.p_duplicate
        work.is_duplicate = work.p_duplicate > 0.5 and (
            stream.duplicates.near_duplicate_rate > tuning.HIGH_NEAR_DUPLICATE_RATE
        )
        return max(work.novelty, tuning.NEAR_DUPLICATE_WEIGHT) if match.is_close else 1
    return 1


cdef double local_learning_rate(const Stream* stream, const Context* context, double weight) noexcept nogil:
    """Return the learning rate of the term-class weights, which is the example's weight over the usual one.

    It falls steeply once the rate of duplicates passes MAX_DUPLICATE_RATE, because the examples that seem new are then
    probably duplicates that were missed.
    """
    cdef double fresh = min(1.0, (1 - stream.duplicates.duplicate_rate) / (1 - tuning.MAX_DUPLICATE_RATE))
    return min(weight / max(context.mean_weight, 1.0), tuning.MAX_LR) * max(fresh * fresh * fresh * fresh, 1e-9)


cdef void update_duplicate_stats(DuplicateStats* stats, const StreamWorkspace* work) noexcept nogil:
    """Add the example to the running rates, and to the share of its grade's matches that proved to be duplicates."""
    cdef const Match* match = &work.match
    cdef double outcome, p_close = work.p_duplicate if match.is_close else 0
    stats.duplicate_rate += (1 - work.novelty - stats.duplicate_rate) / tuning.DUPLICATE_RATE_WINDOW + 1e-30
    stats.near_duplicate_rate += (p_close - stats.near_duplicate_rate) / tuning.NEAR_DUPLICATE_RATE_WINDOW + 1e-30
    if match.source == NO_MATCH:
        return
    if match.source == SAME_FINGERPRINT:
        outcome = work.p_duplicate
        stats.label_conflict_rate += (
            ((not work.is_duplicate) - stats.label_conflict_rate) / tuning.LABEL_CONFLICT_WINDOW + 1e-30
        )
    else:  # The ranker soon predicts near duplicates well, so Bayes's rule fails, and an equal label is the evidence.
        outcome = match.has_same_label
    cdef float count = min(stats.match_counts[match.grade] + 1, 1000)
    stats.match_counts[match.grade] = count
    stats.match_rates[match.grade] += (
        (outcome - stats.match_rates[match.grade]) / min(count, tuning.MATCH_RATE_WINDOW) + 1e-30
    )


cdef void remember_example(
    Stream* stream, const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Count the example's fingerprints. A tagger also stores a set of tags that keeps coming and is mispredicted."""
    cdef const Match* match = &work.match
    count_fingerprint(&stream.fingerprints, work.exact_fingerprint, work.label_key)
    count_fingerprint(&stream.fingerprints, work.loose_fingerprint, work.label_key)
    if not context.is_multilabel or match.latest_key != work.label_key:
        return
    # The tags are worth storing only if `hint_tags` would use them.
    cdef bint will_be_hinted = match.n > 1 or match.total_count + 1 >= tuning.MIN_COUNT_OF_ONE_LABEL
    if will_be_hinted and is_mispredicted(stream, context, seen):
        store_tags(&stream.fingerprints, &context.classes, seen.labels, work.label_key)


cdef bint is_old_label(
    const StreamWorkspace* work, const Context* context, const LabelSet* labels, int32_t class_id
) noexcept nogil:
    """Return whether this class is an old label of the example. A tagger cannot tell, so any wrong tag counts."""
    return is_rival(labels, context, class_id) and (context.is_multilabel or times_labelled(&work.match, class_id) > 0)
