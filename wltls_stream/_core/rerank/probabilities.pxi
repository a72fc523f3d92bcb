# From the final scores to each label's probability, and to the best labels in order.

cdef void copy_final_scores(RerankWorkspace* work) noexcept nogil:
    cdef const Shortlist* scores = work.final_scores
    work.probabilities.best, work.probabilities.of_none = scores.best, 0
    work.probabilities.is_none = work.probabilities.is_second_choice = False
    memcpy(work.probabilities.classes, scores.classes, 4 * scores.n)
    memcpy(work.probabilities.shares, scores.probs, 4 * scores.n)


cdef void join_merged_classes(Probabilities* probabilities, const Context* context, Py_ssize_t n) noexcept nogil:
    """Give the first position of each label the shares of all the classes that answer under it."""
    cdef int32_t* classes = probabilities.classes
    cdef float* shares = probabilities.shares
    cdef Py_ssize_t i, first
    for i in range(n):
        classes[i], first = canonical_class(&context.classes, classes[i]), 0
        while classes[first] != classes[i]:
            first += 1
        if first < i:  # Two classes exclude each other, and two tags are taken to be independent.
            shares[first] += shares[i] * (1 - shares[first] if context.is_multilabel else 1)
            classes[i], shares[i] = NO_CLASS, 0


cdef void find_best_share(Probabilities* probabilities, Py_ssize_t n) noexcept nogil:
    probabilities.best = 0
    for i in range(n):
        if probabilities.shares[i] > probabilities.shares[probabilities.best]:
            probabilities.best = i


cdef void mix_hints_into_classes(RerankWorkspace* work) noexcept nogil:
    """Mix the hinted classes' shares with the softmax. The caller must normalise the shares afterwards."""
    cdef Probabilities* probabilities = &work.probabilities
    cdef double total = work.hints.model_share, to_share = 1 / (total * probabilities.scale)
    cdef Py_ssize_t i, position
    probabilities.unlisted *= total
    for i in range(work.hints.n):
        position = position_of(&work.shortlist, work.hints.classes[i])
        if position >= 0:
            probabilities.shares[position] += work.hints.shares[i] * to_share
            total += work.hints.shares[i]
    probabilities.unlisted /= total


cdef bint lower_rejected(Probabilities* probabilities, const Hints* hints, Py_ssize_t n) noexcept nogil:
    """Put the rejected labels below all others, and return whether any other is listed."""
    cdef float lowest = 1
    cdef Py_ssize_t i, n_left = 0
    for i in range(n):
        if probabilities.classes[i] != NO_CLASS:
            probabilities.shares[i] = max(probabilities.shares[i], <float>1e-30)
            lowest, n_left = min(lowest, probabilities.shares[i]), n_left + 1
    for i in range(n):
        for j in range(hints.n_rejected):
            if probabilities.classes[i] == hints.rejected[j]:
                probabilities.shares[i] = tuning.REJECTED_SHARE * lowest
                n_left -= 1
                break
    return n_left > 0


cdef void spread_none_class(
    Probabilities* probabilities, int32_t none_class, Py_ssize_t n, int n_sharing
) noexcept nogil:
    """Take "none of these" off the list, and divide its probability evenly, so that the labels' still add up to 1."""
    for i in range(n):
        if probabilities.classes[i] == none_class:
            probabilities.is_none |= i == probabilities.best
            probabilities.of_none = probabilities.scale * probabilities.shares[i] / n_sharing
            probabilities.unlisted += probabilities.of_none
            probabilities.classes[i], probabilities.shares[i] = NO_CLASS, -1
            find_best_share(probabilities, n)
            probabilities.shares[i] = 0


cdef void spread_probabilities(
    RerankWorkspace* work, const Context* context, double p_in_shortlist, int32_t n_sharing
) noexcept nogil:
    """Divide `p_in_shortlist` among the listed classes by their scores, and the rest evenly among so many labels."""
    cdef Probabilities* probabilities = &work.probabilities
    cdef Py_ssize_t i, n = work.final_scores.n
    copy_final_scores(work)
    probabilities.scale = p_in_shortlist / work.final_scores.normaliser
    n_sharing = max(n_sharing, 1)  # A model may know only "none of these".
    probabilities.unlisted = (1 - p_in_shortlist) / n_sharing
    if not (work.hints.is_mixed_in or work.hints.n_rejected or context.classes.n_merged):
        return
    if work.hints.is_mixed_in:
        mix_hints_into_classes(work)
    if context.classes.n_merged:
        join_merged_classes(probabilities, context, n)
    if work.hints.n_rejected:
        probabilities.is_none = not lower_rejected(probabilities, &work.hints, n)
        probabilities.is_second_choice = work.hints.n == 0
    find_best_share(probabilities, n)
    cdef double total = 0  # The shares have changed, and the probabilities must still add up to 1.
    for i in range(n):
        total += probabilities.shares[i]
    probabilities.scale = (1 - probabilities.unlisted * n_sharing) / total
    if context.classes.none_class:
        spread_none_class(probabilities, context.classes.none_class - 1, n, n_sharing)


cdef void softmax_probabilities(RerankWorkspace* work, const Context* context) noexcept nogil:
    spread_probabilities(work, context, work.final_scores.p_in_shortlist, n_labels(&context.classes))


cdef void restrict_probabilities(RerankWorkspace* work, const Context* context, double unlisted_share) noexcept nogil:
    """Make the listed classes' probabilities add up to 1, for a prediction among allowed classes.

    `unlisted_share` is the share of all classes that are allowed and not listed. The more there are, the flatter
    the probabilities become.
    """
    cdef int32_t n = 0
    for i in range(work.shortlist.n):
        n += work.probabilities.classes[i] != NO_CLASS
    spread_probabilities(work, context, 1 - unlisted_share * (1 - work.final_scores.p_in_shortlist), n)


cdef void mix_hints_into_tags(RerankWorkspace* work) noexcept nogil:
    cdef float* shares = work.probabilities.shares
    cdef Py_ssize_t i, position
    for i in range(work.shortlist.n):
        shares[i] *= work.hints.model_share
    for i in range(work.hints.n):
        position = position_of(&work.shortlist, work.hints.classes[i])
        if position >= 0:
            shares[position] += work.hints.shares[i]


cdef void sigmoid_probabilities(RerankWorkspace* work, const Context* context) noexcept nogil:
    """Spread the tags that a shortlist is expected to miss evenly over all tags, but let none outrank a listed one."""
    cdef Probabilities* probabilities = &work.probabilities
    cdef Py_ssize_t i, n = work.final_scores.n
    cdef float unlisted = work.hints.missed_tags / n_labels(&context.classes) if n < context.classes.n else 0
    copy_final_scores(work)
    if work.hints.is_mixed_in:
        mix_hints_into_tags(work)
    for i in range(n):
        unlisted = min(unlisted, probabilities.shares[i])
    if context.classes.n_merged:
        join_merged_classes(probabilities, context, n)
    if work.hints.n_rejected:
        lower_rejected(probabilities, &work.hints, n)
    if work.hints.is_mixed_in or work.hints.n_rejected or context.classes.n_merged:
        find_best_share(probabilities, n)
    for i in range(n):
        probabilities.shares[i] = max(probabilities.shares[i] - unlisted, 0)
    probabilities.scale, probabilities.unlisted = 1, unlisted


cdef inline int32_t cost_of_share(float share) noexcept nogil:
    """Return a cost that puts the highest share first. The bits of a positive float rise with it."""
    return 0x7F000000 - bits_of_float(share)


cdef Py_ssize_t top_listed(RerankWorkspace* work, Py_ssize_t k, double min_probability=0) noexcept nogil:
    """Write the up to k best listed labels that reach `min_probability` into `work.top`, and return how many."""
    cdef const Probabilities* probabilities = &work.probabilities
    cdef Candidates* candidates = &work.top.candidates
    candidates.n = 0
    for i in range(work.shortlist.n):
        candidates.costs[candidates.n], candidates.ids[candidates.n] = cost_of_share(probabilities.shares[i]), i
        candidates.n += probabilities.classes[i] != NO_CLASS and probability_at(probabilities, i) >= min_probability
    kernels.sort_candidates(candidates, &work.top.sorter)
    for i in range(min(k, candidates.n)):
        work.top.classes[i] = probabilities.classes[candidates.ids[i]]
        work.top.probabilities[i] = probability_at(probabilities, candidates.ids[i])
    return min(k, candidates.n)
