# Noticing that old examples are being learned again, as when a file is imported twice. New examples keep bringing
# something new, so a second pass shows as a sudden fall in one of two rates. The rate of new fingerprints shows
# exact copies. The rate of new postings also shows copies that were altered, as by a "Fwd:" or another signature.

cdef inline bint has_fallen(const NewItemRate* rate) noexcept nogil:
    return rate.usual > tuning.SECOND_PASS_RATIO * rate.recent + tuning.SECOND_PASS_MARGIN


cdef inline bint is_second_pass(const DuplicateStats* stats) noexcept nogil:
    return has_fallen(&stats.new_fingerprints) or has_fallen(&stats.new_postings)


cdef inline bint tracks_new_postings(const Context* context, const Observation* seen) noexcept nogil:
    """Return whether to look at the example's postings. A tagger does not, as altered copies do it little harm."""
    return context.has_reranker and seen.example.n > 0 and not context.is_multilabel


cdef bint lacks_posting(const Observation* seen) noexcept nogil:
    """Return whether the example's class lacks any of its terms."""
    cdef ExampleTerms* terms = &seen.rerank.terms
    cdef bint is_missing = False
    kernels.locate_postings(terms, seen.labels.labels[0].class_id, seen.labels.labels[0].position)
    for i in range(terms.n):
        is_missing |= terms.addresses[i] == NULL
    return is_missing


cdef bint lacks_rare_word(const Observation* seen) noexcept nogil:
    """Return whether the example's class lacks one of its known rare words, or all its terms are unknown.

    An unknown word may be a new ticket number, and a common word or a pair may be what every copy has gained.
    """
    cdef ExampleTerms* terms = &seen.rerank.terms
    cdef const Entry* entries = seen.example.entries
    cdef bint is_missing = terms.n_unknown == terms.n
    kernels.locate_postings(terms, seen.labels.labels[0].class_id, seen.labels.labels[0].position)
    for i in range(terms.n_common, terms.n):
        is_missing |= is_word(entries + terms.entry_of_term[i]) & (terms.counts[i] > 0) & (terms.addresses[i] == NULL)
    return is_missing


cdef void update_new_item_rate(NewItemRate* rate, const Context* context, bint is_new) noexcept nogil:
    """Add an example to a rate. After a fall, the usual rate has a window as long as the whole stream.

    That is slow enough to outlast several passes over a file, and still accepts a stream that has changed for good.
    """
    cdef double n = context.n_scored + 1.0
    cdef double window = n if has_fallen(rate) else min(1 + n / 8, tuning.STATS_WINDOW)
    update_share(&rate.recent, is_new, min(window, tuning.SECOND_PASS_WINDOW))
    update_share(&rate.usual, is_new, window)


cdef void update_new_item_rates(
    DuplicateStats* stats, const Context* context, const Observation* seen, bint is_duplicate
) noexcept nogil:
    """Add an example that is not yet in its terms."""
    update_new_item_rate(&stats.new_fingerprints, context, not is_duplicate)
    if tracks_new_postings(context, seen) and not is_duplicate:
        update_new_item_rate(&stats.new_postings, context, lacks_rare_word(seen))
