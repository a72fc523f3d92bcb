# The best class, and the best k classes, of an example that has been through `forward`.

cdef int32_t best_class(const Model* model, Workspace* work, double min_probability) noexcept nogil:
    """Return the likeliest label's class, or NO_CLASS if it is too unlikely or "none of these" is likelier."""
    cdef const Context* context = &model.context
    cdef bint needs_scores = context.has_reranker or context.is_multilabel or context.classes.n_merged
    needs_scores |= model.stream.n_rejections > 0
    if not (needs_scores or min_probability or work.dense.is_present):
        rank_by_trellis(model, work, 1)
        return work.trellis.decoding.classes[0]
    make_shortlist(model, work)
    cdef Py_ssize_t best = work.rerank.probabilities.best
    if work.rerank.probabilities.is_none or confidence_at(&work.rerank.probabilities, best) < min_probability:
        return NO_CLASS
    return work.rerank.probabilities.classes[best]


cdef bint is_answered(const Model* model, const Workspace* work, Py_ssize_t first, int32_t class_id) noexcept nogil:
    """Return whether the class is no new answer: it is listed from `first` on, or merged, or its label is listed."""
    cdef bint found = is_listed_from(&work.rerank.shortlist, first, class_id)
    if model.context.classes.n_merged:
        found |= model.context.classes.records[class_id].merged_into != 0
        for i in range(work.rerank.shortlist.n):
            found |= work.rerank.probabilities.classes[i] == class_id
    return found


cdef Py_ssize_t top_classes(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Write up to k answers to `work.rerank.top` and return how many. Unlisted ones keep the search's order."""
    cdef const Classes* classes = &model.context.classes
    cdef Py_ssize_t i, first = 0 if is_vector_alone(work) else n_trellis_positions(model), rank = first
    cdef const int32_t* ranking
    k = min(k, n_labels(classes))
    if not (classes.n_merged or is_vector_alone(work)):  # One search can then serve the shortlist and the rest.
        rank_by_trellis(model, work, max(k, learning_depth(model, work)))
    make_shortlist(model, work)
    for i in range(rerank.top_listed(&work.rerank, k), k):
        ranking = search_ranking(model, work, k + classes.n_merged)
        while is_answered(model, work, first, ranking[rank]):
            rank += 1
        work.rerank.top.classes[i] = ranking[rank]
        work.rerank.top.probabilities[i] = work.rerank.probabilities.unlisted
        rank += 1
    return k
