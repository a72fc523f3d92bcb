# Whether an example has come before. The postings and exemplars hold such an example already, so it scores far
# better than a new example would.
#
# Matches are graded, and the model learns for each grade what share prove to be duplicates. The numbering of the
# grades is part of the file format.

cdef enum:
    # A fingerprint's grade is one of eight for how often it came, plus these flags.
    MIXED_LABELS_GRADE = 8
    LOOSE_GRADE = 16
    # A resemblance's grade is this, plus one of four for its closeness, plus four times one of three for its coverage.
    FIRST_RESEMBLANCE_GRADE = 32
    MIN_CLOSE_LEVEL = 2


cdef void fingerprint_example(
    const Stream* stream, StreamWorkspace* work, const Example* example, bint has_rare_feature,
    const DenseWorkspace* dense,
) noexcept nogil:
    """Write the example's two fingerprints, and prefetch their buckets.

    The loose fingerprint leaves out the values and id-like features, such as the ticket number by which a resent
    message differs. It keeps the id-like ones if they are most of the example.
    """
    cdef const Entry* entries = example.entries
    cdef uint64_t bits, exact = 1, all_keys = 2, plain_keys = 2
    cdef Py_ssize_t i, n_plain = 0
    cdef bint is_plain
    for i in range(example.n):
        memcpy(&bits, &entries[i].value, 8)
        is_plain = not entries[i].is_id_like
        exact += mix(entries[i].hash + bits)
        all_keys += entries[i].hash
        plain_keys += entries[i].hash if is_plain else 0
        n_plain += is_plain
    cdef uint64_t loose = mix(plain_keys if 2 * n_plain >= example.n else all_keys)
    exact = mix(exact)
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
    match.source = SAME_FINGERPRINT if match.n else NO_MATCH
    match.total_count, match.latest_key, match.is_close = 0, NO_CLASS, False
    for i in range(match.n):
        match.label_keys[i], match.counts[i] = label_key_in(found[i][0]), count_in(found[i][0])
        match.total_count += match.counts[i]
        if found[i][0] & CAME_LAST:
            match.latest_key = match.label_keys[i]
    cdef int count_level = 7 if match.total_count >= MAX_COUNT else min(match.total_count, 7) - 1
    match.grade = count_level + MIXED_LABELS_GRADE * (match.n > 1) + LOOSE_GRADE * (n_exact == 0)


cdef inline int times_labelled(const Match* match, int32_t label_key) noexcept nogil:
    """Return how often the fingerprint has had that label key."""
    cdef int i, count = 0
    for i in range(match.n):
        count += match.counts[i] if match.label_keys[i] == label_key else 0
    return count


cdef inline double match_rate(const Stream* stream, const Match* match) noexcept nogil:
    """Return the share of such matches that proved to be duplicates. Before the first, it is a half."""
    cdef double n = stream.duplicates.match_counts[match.grade]
    return (stream.duplicates.match_rates[match.grade] * n + 0.5) / (n + 1)


cdef void hint_classes(const Stream* stream, const Match* match, Hints* hints, bint mixes) noexcept nogil:
    """Hint the classes that the example has had. If it came often and `mixes` is set, they get probability too."""
    cdef int i, min_count = tuning.MIN_COUNT_OF_ONE_LABEL if match.n == 1 else tuning.MIN_COUNT_OF_MIXED_LABELS
    cdef double model_share = 1 - match_rate(stream, match)
    hints.n, hints.is_mixed_in = match.n, mixes and match.total_count >= min_count
    hints.model_share = model_share if model_share <= 0.5 else 1  # Old labels must be right more often than not.
    for i in range(match.n):
        hints.classes[i] = match.label_keys[i]
        hints.shares[i] = (1 - hints.model_share) / match.total_count * match.counts[i]


cdef void hint_tags(const Stream* stream, const Match* match, const Context* context, Hints* hints) noexcept nogil:
    """Hint the example's latest tags, if it has had them often, or twice after it had others."""
    cdef int i, count = times_labelled(match, match.latest_key)
    if count < (2 if match.n > 1 else tuning.MIN_COUNT_OF_ONE_LABEL) or not context.has_reranker:
        return
    if stream.duplicates.label_conflict_rate > tuning.MAX_TAG_CONFLICT_RATE:
        return
    cdef int n = load_tags(&stream.fingerprints, &context.classes, match.latest_key, hints.classes)
    cdef float trust = count / (match.total_count + 0.5)
    if n >= 0:
        hints.n, hints.is_mixed_in = n, True
        hints.model_share = 1 - trust
        for i in range(n):
            hints.shares[i] = trust


cdef void find_hints(const Stream* stream, StreamWorkspace* work, const Context* context, Hints* hints) noexcept nogil:
    """Look up the example's fingerprints, and write what its earlier labels say about its answer."""
    match_fingerprints(stream, work)
    hints.n, hints.is_mixed_in, hints.latest_class = 0, False, latest_class(stream)
    hints.missed_tags = (1 - stream.results.shortlist_recall) * stream.results.mean_tags
    if work.match.n and context.is_multilabel:
        hint_tags(stream, &work.match, context, hints)
    elif work.match.n:
        hint_classes(stream, &work.match, hints, context.has_reranker)


# A listed class of which one earlier example is much like the present one.
cdef struct Resemblance:
    int32_t class_id  # It is NO_CLASS if there is none.
    int closeness  # From 0 to 3.
    int coverage  # From 0 to 2.


cdef Resemblance resemblance_by_terms(RerankWorkspace* rerank, const Context* context) noexcept nogil:
    """Find whether the best class has most of the example's terms, and has had a part of them in a single example."""
    cdef ExampleTerms* terms = &rerank.terms
    cdef int32_t best = rerank.shortlist.classes[rerank.shortlist.best]
    cdef float one_example = tuning.MAX_SINGLE_EXAMPLES * context.mean_weight
    cdef float coverage, single
    kernels.locate_postings(terms, best, rerank.shortlist.best)
    kernels.term_coverage(terms, one_example, &coverage, &single)
    return Resemblance(
        class_id=best if coverage > tuning.MIN_COVERAGE and single > tuning.MIN_SINGLE_COVERAGE else NO_CLASS,
        closeness=(single > 0.15) + (single > 0.3) + (single > 0.5),
        coverage=(coverage > 0.75) + (coverage > 0.9),
    )


cdef Resemblance resemblance_by_vector(const Observation* seen) noexcept nogil:
    """Find a listed class with one exemplar that is unusually near to the vector, and much nearer than its others."""
    cdef Py_ssize_t best = nearest_position(seen.dense, seen.rerank.shortlist.n)
    cdef const NeighborStats* stats = seen.dense.neighbor_stats + best
    cdef double distance = stats.nearest / max(seen.bandwidth, 1e-30)
    cdef bint is_near = stats.slot >= 0 and distance < tuning.MAX_NEAR_BANDWIDTHS
    cdef bint is_alone = tuning.MIN_NEXT_DISTANCE_RATIO * stats.nearest < stats.second
    return Resemblance(
        class_id=seen.rerank.shortlist.classes[best] if is_near and is_alone else NO_CLASS,
        closeness=(distance < 2) + (distance < 1) + (distance < 0.3),
        coverage=0,
    )


cdef void match_by_resemblance(Match* match, const Context* context, const Observation* seen) noexcept nogil:
    """Mark an example that has no known fingerprint as a near duplicate, if it is much like one earlier example."""
    # A tagger counts the example's new tags among its classes, and a classifier does not.
    cdef int32_t n_classes = context.classes.n if context.is_multilabel else seen.n_classes
    if not (context.has_reranker and seen.rerank.shortlist.n):
        return
    if context.forgetting * n_classes >= tuning.MAX_CLASS_FORGETTING:
        return
    if not seen.dense.is_present:
        found = resemblance_by_terms(seen.rerank, context)
    else:
        found = resemblance_by_vector(seen)
        # A record with the same vector and another text is no duplicate.
        if not seen.is_all_dense and resemblance_by_terms(seen.rerank, context).class_id != found.class_id:
            return
    if found.class_id != NO_CLASS:
        match.source, match.grade = RESEMBLANCE, FIRST_RESEMBLANCE_GRADE + found.closeness + 4 * found.coverage
        match.is_close = found.closeness >= MIN_CLOSE_LEVEL
        match.has_same_label = not is_rival(seen.labels, context, found.class_id)
