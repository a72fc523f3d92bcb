# Filling the shortlist, and the steps of scoring it that both heads share.

cdef void add_hinted_classes(RerankWorkspace* work, Py_ssize_t length) noexcept nogil:
    for i in range(work.hints.n):
        add_to_shortlist(&work.shortlist, work.hints.classes[i], length)


cdef void add_voted_classes(RerankWorkspace* work, const Context* context, Py_ssize_t length) noexcept nogil:
    """Fill the shortlist up to `length` with the unlisted classes that the example's rare terms vote for most."""
    cdef Shortlist* shortlist = &work.shortlist
    cdef int32_t class_id
    for i in range(kernels.vote_candidates(&work.terms, &work.votes, shortlist, length - shortlist.n)):
        class_id = work.votes.winners.ids[i]
        prefetch(context.classes.records + class_id)
        # A removed class keeps its postings, and so gets votes, until the garbage collector has passed.
        if not (context.classes.n_tombstoned and context.classes.records[class_id].gc_passes_left):
            shortlist.classes[shortlist.n] = class_id
            shortlist.n += 1


cdef void start_scoring(RerankWorkspace* work) noexcept nogil:
    """Pad the finished shortlist to whole chunks, and forget any earlier scores."""
    cdef Shortlist* shortlist = &work.shortlist
    for i in range(shortlist.n, padded(shortlist.n)):
        shortlist.classes[i] = shortlist.classes[0]
    work.by_rare_terms.n = work.by_vector.n = work.by_both.n = shortlist.n
    work.n_scored = work.finalists.n = 0


cdef void copy_class_totals(Shortlist* shortlist, const Context* context) noexcept nogil:
    cdef ClassTotals totals
    for i in range(padded(shortlist.n)):
        totals = current_totals(context.classes.records + shortlist.classes[i], &context.clock)
        shortlist.examples[i] = min(totals.examples, 1e30)
        shortlist.sums[i] = min(totals.sum, 1e30)
        shortlist.squares[i] = min(totals.squares, 1e38)


cdef void score_shortlist(
    const Reranker* reranker, RerankWorkspace* work, Shortlist* shortlist, const Context* context,
    double usual_log_count,
) noexcept nogil:
    """Score one ranker's pair features, and make that the final answer so far.

    The ranker BY_BOTH makes its own features from the other two's scores. A class whose log count is below
    `usual_log_count` is rare.
    """
    reranker.head.score(reranker, work, shortlist, context, usual_log_count)
    work.scored[work.n_scored] = work.final_scores = shortlist
    work.n_scored += 1


cdef inline bint has_terms(const RerankWorkspace* work, const Context* context) noexcept nogil:
    return context.has_reranker and work.terms.n
