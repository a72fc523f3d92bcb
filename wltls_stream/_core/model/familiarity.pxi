# Whether an example that has been through `forward` is familiar enough to be answered at a precision.

cdef bint knows_words(const Workspace* work) noexcept nogil:
    """Return whether the example has a vector, or the model has had enough of its words, values or features.

    Known 4-grams do not count, since almost any string has some. Nor do unknown ids, which are usual.
    """
    cdef const ExampleTerms* terms = &work.rerank.terms
    cdef const Entry* entry
    cdef Py_ssize_t i, n_words = 0, n_known = 0
    for i in range(terms.n):
        entry = work.example.entries + terms.entry_of_term[i]
        n_known += is_word(entry) & (terms.counts[i] > 0)
        n_words += is_word(entry) & ((terms.counts[i] > 0) | (not entry.is_id_like))
    return work.dense.is_present or n_known >= max(tuning.MIN_KNOWN_SHARE * n_words, 1.0)


cdef Similarity similarity_to_best(const Model* model, const Workspace* work) noexcept nogil:
    """Return how much a scored example resembles a classifier's best class, from that class's pair features.

    It is the Hellinger affinity of the terms plus the cosine of the vector to the class's mean. An input that has had
    a label is not measured, since it is on topic whatever it resembles.
    """
    cdef const Shortlist* by_terms = &work.rerank.finalists if work.rerank.finalists.n else &work.rerank.shortlist
    cdef bint has_terms = model.context.has_reranker and not is_vector_alone(work)
    cdef Similarity similarity = Similarity(kind=NOT_MEASURED, value=0)
    if model.settings.is_multilabel or work.rerank.shortlist.n == 0 or work.rerank.probabilities.is_none:
        return similarity
    if work.stream.match.n and work.stream.match.may_be_copy:
        return similarity
    cdef Py_ssize_t best = by_terms.best if work.rerank.finalists.n else work.rerank.final_scores.best
    if has_terms:
        similarity.kind, similarity.value = OF_TERMS, by_terms.features[pair.HELLINGER][best]
    if work.dense.is_present and work.rerank.by_vector.examples[best] > 0:
        similarity.kind = OF_BOTH if has_terms else OF_VECTOR
        similarity.value += work.rerank.by_vector.features[pair.MEAN_COSINE][best] / tuning.MEAN_WEIGHT
    return similarity


cdef bint knows_example(const Model* model, Workspace* work) noexcept nogil:
    if not knows_words(work):
        return False
    make_shortlist(model, work)
    return not stream.is_off_topic(&model.stream, similarity_to_best(model, work))
