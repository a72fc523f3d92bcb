# Scoring the shortlist by the example's terms. Looking up a common term for a class is the costly part, so a first
# stage scores all listed classes by the rare terms alone, and only the likeliest, the finalists, are scored by all.

cdef void choose_finalists(RerankWorkspace* work, const Context* context, Py_ssize_t max_finalists) noexcept nogil:
    """Write the finalists' positions.

    The classes that this example has had before, and the class that was learned last, are always finalists. The first
    stage could otherwise drop the class of a correction whose terms are all common.
    """
    cdef const Shortlist* first = &work.by_rare_terms
    cdef Candidates* candidates = &work.top.candidates
    cdef bint is_trusted = context.n_scored >= tuning.MIN_FIRST_STAGE_EXAMPLES
    cdef float min_prob = tuning.MIN_FINALIST_PROBABILITY * first.normaliser if is_trusted else 0
    cdef Py_ssize_t position, n = 0
    for i in range(first.n):
        candidates.costs[i], candidates.ids[i] = cost_of_share(first.probs[i]), i
        n += first.probs[i] >= min_prob
    for i in range(work.hints.n + 1):
        position = position_of(first, work.hints.classes[i] if i < work.hints.n else work.hints.latest_class)
        if position >= 0 and candidates.costs[position]:
            candidates.costs[position] = 0
            n += first.probs[position] < min_prob
    candidates.n = first.n
    kernels.keep_cheapest(candidates, &work.top.sorter, min(max(n, 2), max_finalists))
    work.finalists.n = candidates.n
    memcpy(work.finalist_positions, candidates.ids, 4 * candidates.n)


cdef void describe_finalists(RerankWorkspace* work) noexcept nogil:
    """Copy what the second stage needs of each finalist from the first."""
    cdef const Shortlist* first = &work.by_rare_terms
    cdef Shortlist* finalists = &work.finalists
    for i in range(MAX_FINALISTS):
        position = work.finalist_positions[i if i < finalists.n else 0]
        finalists.classes[i], finalists.examples[i] = first.classes[position], first.examples[position]
        finalists.sums[i], finalists.squares[i] = first.sums[position], first.squares[position]
        finalists.features[pair.PATH_SCORE][i] = first.features[pair.PATH_SCORE][position]


cdef void join_stages(RerankWorkspace* work) noexcept nogil:
    """Score the finalists by the second stage, and the others by their first-stage odds against all finalists."""
    cdef const Shortlist* first = &work.by_rare_terms
    cdef const Shortlist* finalists = &work.finalists
    cdef Shortlist* shortlist = &work.shortlist
    cdef double together = 0, total = 0
    cdef float hinted_floor = tuning.MIN_FINALIST_PROBABILITY * finalists.normaliser
    for i in range(finalists.n):
        together += first.probs[work.finalist_positions[i]]
    cdef float scale = tuning.NON_FINALIST_SHARE * finalists.normaliser / max(together, 1e-20)
    for i in range(padded(first.n)):  # Each item of `probs` is relative to the best finalist's, which must stay ahead.
        shortlist.probs[i] = min(first.probs[i] * scale, <float>0.999)
    for i in range(finalists.n):
        shortlist.probs[work.finalist_positions[i]] = finalists.probs[i]
    # A class that this example has had gets a minimum probability, or strong evidence could hide a correction.
    for i in range(work.hints.n):
        position = position_of(shortlist, work.hints.classes[i])
        if position >= 0:
            shortlist.probs[position] = max(shortlist.probs[position], hinted_floor)
    for i in range(first.n):
        total += shortlist.probs[i]
    shortlist.normaliser, shortlist.p_in_shortlist = total, finalists.p_in_shortlist
    shortlist.best = work.finalist_positions[finalists.best]
    work.final_scores = shortlist


cdef void score_by_terms(
    const Reranker* reranker, RerankWorkspace* work, const Context* context, double usual_log_count,
    Py_ssize_t max_finalists,
) noexcept nogil:
    """Score the shortlist, whose PATH_SCORE the caller has written. With 0 for `max_finalists` there is one stage."""
    cdef bint has_two_stages = max_finalists and work.terms.n_common and work.shortlist.n > 2
    cdef Shortlist* first = &work.by_rare_terms if has_two_stages else &work.shortlist
    if has_two_stages:
        memcpy(first.features[pair.PATH_SCORE], work.shortlist.features[pair.PATH_SCORE], 4 * padded(first.n))
    copy_class_totals(first, context)
    kernels.sum_rare_terms(&work.terms, first)
    kernels.term_features(&work.terms, first, NULL)
    score_shortlist(reranker, work, first, context, usual_log_count)
    if has_two_stages:
        choose_finalists(work, context, max_finalists)
        describe_finalists(work)
        kernels.term_features(&work.terms, &work.finalists, work.finalist_positions)
        score_shortlist(reranker, work, &work.finalists, context, usual_log_count)
        join_stages(work)
