# A duplicate is an input that has come before with the same labels. The postings and exemplars hold it already, so it
# scores far better than a new example would.
#
# An input can repeat because it was copied, as when a file is learned twice, or because it is common, as a short query
# is. A copy has nothing to teach, while a common input is a new draw each time, and should count in full. Copies keep
# their labels, so the rate at which repeated inputs bring a new label tells which kind a stream has.
#
# An input's n earlier labels also help to answer it, if it has come often or if this stream's inputs keep their
# labels. They get n / (n + a) of the probability and the ranker the rest, where the concentration a is learned.

cdef inline uint64_t hash_value(uint64_t hashed, double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return mix(hashed + bits)


cdef inline uint64_t hash_entries(const Example* example, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    cdef uint64_t total = 0
    for i in range(first, end):
        total += hash_value(example.entries[i].hash, example.entries[i].value)
    return total


cdef uint64_t hash_record(const Featuriser* featuriser, const Example* example) noexcept nogil:
    """Hash a record's features. A number is hashed by its value, because its features change as the model learns."""
    cdef uint64_t total = 0
    for i in range(featuriser.n_bindings):
        binding = featuriser.bindings + i
        if binding.kind == NUMBER:
            total += hash_value(binding.hash, featuriser.record.cells[binding.first_cell].value.number + 0.0)
        elif binding.kind != VECTOR:
            total += hash_entries(example, binding.first_entry, binding.end_entry)
    return total


cdef void fingerprint_example(
    const Stream* stream, StreamWorkspace* work, const Featuriser* featuriser, const Example* example,
    bint has_rare_feature, const DenseWorkspace* dense,
) noexcept nogil:
    """Write the example's two fingerprints, and prefetch their buckets.

    The loose fingerprint leaves out the values and id-like features, such as the ticket number by which a resent
    message differs. It keeps the id-like ones if they are most of the example.
    """
    cdef const Entry* entries = example.entries
    cdef uint64_t all_keys = 2, plain_keys = 2
    cdef Py_ssize_t i, n_plain = 0
    for i in range(example.n):
        all_keys += entries[i].hash
        plain_keys += 0 if entries[i].is_id_like else entries[i].hash
        n_plain += not entries[i].is_id_like
    cdef uint64_t loose = mix(plain_keys if 2 * n_plain >= example.n else all_keys)
    cdef bint is_record = featuriser.n_bindings > 0
    cdef uint64_t exact = hash_record(featuriser, example) if is_record else hash_entries(example, 0, example.n)
    exact = mix(1 + exact)
    if not has_rare_feature:  # Most examples have all these features, so only their values tell.
        loose = 0
    if dense.is_present:
        exact = mix(exact + dense.fingerprint)
        loose = mix(loose + dense.fingerprint) if loose and example.n else 0
    work.exact_fingerprint, work.loose_fingerprint = exact, loose
    if stream.fingerprints.size:
        prefetch(bucket_of(&stream.fingerprints, exact))
        prefetch(bucket_of(&stream.fingerprints, loose))


cdef void match_fingerprints(const Stream* stream, StreamWorkspace* work) noexcept nogil:
    """Write the label keys that the exact fingerprint has had, or if it is new, those of the loose one."""
    cdef Match* match = &work.match
    cdef uint64_t* found[BUCKET]
    cdef int i, n_exact = find_entries(&stream.fingerprints, work.exact_fingerprint, found)
    match.n = n_exact or find_entries(&stream.fingerprints, work.loose_fingerprint, found)
    match.total_count, match.latest_key, match.latest_count = 0, NO_CLASS, 0
    for i in range(match.n):
        match.label_keys[i], match.counts[i] = label_key_in(found[i][0]), count_in(found[i][0])
        match.total_count += match.counts[i]
        if found[i][0] & CAME_LAST:
            match.latest_key, match.latest_count = match.label_keys[i], match.counts[i]
    # If the labels vary with the id-like features, as they do with an account number, those are not incidental.
    match.is_exact, match.may_be_copy = n_exact > 0, n_exact > 0 or match.n == 1
    match.is_frequent = match.is_exact and max(match.latest_count, match.total_count // 2) >= tuning.MIN_FREQUENT_COUNT
    # In a stream whose inputs seldom change their labels, an input that has come only once is trusted too.
    cdef bint keeps_labels = stream.duplicates.conflicts_per_example < tuning.MAX_CONFLICT_SHARE
    match.is_trusted = match.is_frequent or match.is_exact and keeps_labels
    match.concentration = exponential(stream.duplicates.log_concentrations[match.n > 1]) if match.is_exact else 1


cdef inline int times_labelled(const Match* match, int32_t label_key) noexcept nogil:
    """Return how often the fingerprint has had that label key."""
    cdef int i, count = 0
    for i in range(match.n):
        count += match.counts[i] if match.label_keys[i] == label_key else 0
    return count


cdef inline int remembered_count(const Match* match, int32_t label_key) noexcept nogil:
    """Return a label key's count in an answer. Until an example is frequent, a new label is taken for a correction."""
    return times_labelled(match, label_key) if match.is_frequent or label_key == match.latest_key else 0


cdef inline int remembered_total(const Match* match) noexcept nogil:
    return match.total_count if match.is_frequent else match.latest_count


cdef void hint_classes(const Match* match, const Context* context, Hints* hints) noexcept nogil:
    """Hint the classes that the example has had. If it is trusted, they get probability too."""
    cdef double total = remembered_total(match) + match.concentration
    hints.n, hints.is_mixed_in = match.n, match.is_trusted and context.has_reranker
    hints.model_share = match.concentration / total
    for i in range(match.n):
        hints.classes[i], hints.shares[i] = match.label_keys[i], remembered_count(match, match.label_keys[i]) / total


cdef void hint_tags(const Stream* stream, const Match* match, const Context* context, Hints* hints) noexcept nogil:
    """Hint the example's latest tags, if it has had them twice and they are stored."""
    if match.latest_count < 2 or not (match.is_exact and context.has_reranker):
        return
    cdef int n = load_tags(&stream.fingerprints, &context.classes, match.latest_key, hints.classes)
    if n >= 0:
        hints.n, hints.is_mixed_in = n, True
        hints.model_share = 1 - match.latest_count / (match.total_count + match.concentration)
        for i in range(n):
            hints.shares[i] = 1 - hints.model_share


cdef void find_hints(const Stream* stream, StreamWorkspace* work, const Context* context, Hints* hints) noexcept nogil:
    """Look up the example's fingerprints, and write what its earlier labels say about its answer."""
    match_fingerprints(stream, work)
    hint_rejections(stream, work, &context.classes, hints)
    hints.n, hints.is_mixed_in, hints.latest_class = 0, False, latest_class(stream)
    hints.missed_tags = (1 - stream.results.shortlist_recall) * stream.results.mean_tags
    if work.match.n and context.is_multilabel:
        hint_tags(stream, &work.match, context, hints)
    elif work.match.n:
        hint_classes(&work.match, context, hints)


cdef double label_likelihood(const Context* context, const Observation* seen) noexcept nogil:
    """Return the probability that the final ranker gave to exactly the example's labels, without the hints."""
    cdef const Shortlist* scores = seen.rerank.final_scores
    cdef Py_ssize_t position, n_listed = 0
    cdef double likelihood = 1
    if seen.rerank.shortlist.n == 0:
        return seen.labels.n == 0
    if not context.is_multilabel:  # The probability that the right class is not listed is spread over all classes.
        position, likelihood = seen.labels.labels[0].position, (1 - scores.p_in_shortlist) / context.classes.n
        if position >= 0:
            likelihood += scores.p_in_shortlist * scores.probs[position] / scores.normaliser
        return likelihood
    for position in range(scores.n):
        target = seen.labels.targets[position]
        likelihood *= scores.probs[position] if target > 0 else 1 - scores.probs[position] if target == 0 else 1
        likelihood = max(likelihood, 1e-30)
        n_listed += target > 0
    return likelihood if n_listed >= seen.labels.n else 0


cdef bint is_duplicate(const StreamWorkspace* work, const Context* context, const LabelSet* labels) noexcept nogil:
    return work.match.may_be_copy and times_labelled(&work.match, label_key_of(labels, context)) > 0


cdef double usual_duplicate_share(const Stream* stream) noexcept nogil:
    """Return the share of duplicates to expect in new traffic. Those of a second pass say nothing of it."""
    return 0 if is_second_pass(&stream.duplicates) else stream.results.duplicate_share


cdef double weigh_duplicate(
    const Stream* stream, StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Compare the example with earlier ones, and return how much it has to teach, from 0 to 1."""
    cdef const Match* match = &work.match
    cdef bint has_had_labels = times_labelled(match, work.label_key) > 0
    cdef double low = tuning.LOW_LABEL_CONFLICT_RATE, high = tuning.HIGH_LABEL_CONFLICT_RATE
    work.likelihood = label_likelihood(context, seen) if has_had_labels else 0
    work.is_duplicate = match.may_be_copy and has_had_labels
    work.is_mispredicted_again = match.latest_key == work.label_key and work.likelihood < 0.5
    work.is_repeated_correction = work.is_mispredicted_again and match.n > 1
    # An example that keeps coming counts each time while it is mispredicted, or to show how likely each label is.
    cdef bint is_still_wrong = work.is_mispredicted_again and match.latest_count >= tuning.MIN_FREQUENT_COUNT
    if is_still_wrong or match.is_frequent and match.n > 1:
        return 1
    if work.is_in_second_pass and work.is_duplicate:
        return 0
    if work.is_in_second_pass and tracks_new_postings(context, seen) and not lacks_posting(seen):
        return tuning.PROBABLE_COPY_NOVELTY
    if not work.is_duplicate or work.is_repeated_correction:
        return 1
    return max(0.0, min((stream.duplicates.conflicts_per_repeat - low) / (high - low), 1.0))


cdef void update_concentration(DuplicateStats* stats, const StreamWorkspace* work) noexcept nogil:
    """Take a gradient step on the log probability that the mixture gave to a trusted example's labels."""
    cdef const Match* match = &work.match
    cdef double a = match.concentration, count = remembered_count(match, work.label_key)
    cdef double ranker_part = a * work.likelihood / (count + a * work.likelihood) if count else 1
    cdef double* logarithm = stats.log_concentrations + (match.n > 1)
    logarithm[0] += tuning.CONCENTRATION_LR * (ranker_part - a / (remembered_total(match) + a))
    logarithm[0] = max(-tuning.MAX_LOG_CONCENTRATION, min(logarithm[0], tuning.MAX_LOG_CONCENTRATION))


cdef void remember_example(
    Stream* stream, const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Count the example's fingerprints, and learn from how its labels compare with its earlier ones."""
    cdef const Match* match = &work.match
    if match.may_be_copy:
        update_share(&stream.duplicates.conflicts_per_repeat, not work.is_duplicate, tuning.LABEL_CONFLICT_WINDOW)
    if not work.is_in_second_pass:
        window = min(context.n_scored + 1.0, tuning.STATS_WINDOW)
        update_share(&stream.duplicates.conflicts_per_example, match.is_exact and not work.is_duplicate, window)
    if match.is_trusted:
        update_concentration(&stream.duplicates, work)
    withdraw_rejections(stream, work, &context.classes, seen.labels)
    if seen.sample.weight < 0.5 and match.n and not work.is_duplicate:  # A light example is no correction.
        return
    count_fingerprint(&stream.fingerprints, work.exact_fingerprint, work.label_key)
    count_fingerprint(&stream.fingerprints, work.loose_fingerprint, work.label_key)
    # Tags are stored from the third time that an input comes, or a file that is learned twice would fill the table.
    if context.is_multilabel and work.is_mispredicted_again and match.total_count > 1:
        store_tags(&stream.fingerprints, &context.classes, seen.labels, work.label_key)


cdef bint is_old_label(
    const StreamWorkspace* work, const Context* context, const LabelSet* labels, int32_t class_id
) noexcept nogil:
    """Return whether this class is an old label of the example. A tagger cannot tell, so any wrong tag counts."""
    return is_rival(labels, context, class_id) and (context.is_multilabel or times_labelled(&work.match, class_id) > 0)
