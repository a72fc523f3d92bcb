# A term can move from one class to another, as a payee does to another category. Outweighing its sums would take as
# many corrections as it has had examples. So a term is taken to have moved if its last two examples were confident
# mistakes with the same right class, and it mostly points to the class that was predicted.

cdef inline bint has_moved(const Model* model, const Term* term, uint32_t old_value, int32_t new_class) noexcept nogil:
    if sum_in(old_value) < tuning.MIN_OUTDATED_SHARE * term.sum:
        return False
    return stream.was_confident_mistake(&model.stream, term.last_seen, new_class)


cdef void forget_posting(ExampleTerms* terms, Py_ssize_t i, uint32_t* value, ClassTotals* totals) noexcept nogil:
    """Leave one example's worth of a posting of term i, and take the rest out of the term and out of its class."""
    cdef float old = sum_in(value[0]) * terms.decays[i], left = min(old, terms.sums[i] / terms.counts[i])
    cdef float kept_share = max(1 - (old - left) / terms.sums[i], 1 / terms.counts[i])
    value[0] = pack_value(left / terms.decays[i], min(weight_in(value[0]), 0), 0x8000)
    terms.sums[i] *= kept_share
    terms.labels[i] *= kept_share
    terms.posting_squares[i] *= kept_share
    totals.sum = max(totals.sum - (old - left), 0.0)
    totals.squares = max(totals.squares - (<double>old * old - <double>left * left), 0.0)


cdef void follow_moved_terms(Model* model, Workspace* work, int32_t old_class) noexcept nogil:
    """In each term that has moved, forget the old class, and give the new one a high term-class weight.

    The weight lets the term win against the example's other columns, which still point to the old class. Call this
    before `commit_terms`, which writes the terms' statistics back from the workspace.
    """
    cdef ExampleTerms* terms = &work.rerank.terms
    cdef int32_t new_class = work.labels.labels[0].class_id
    cdef uint32_t* value
    cdef int feature = pair.TERM_CLASS_WEIGHT
    cdef double score_per_weight = max(model.reranker.by_terms.weights[feature], tuning.SOFTMAX_TERM_WEIGHTS[feature])
    cdef float new_weight = tuning.MOVED_TERM_SCORE / score_per_weight
    if model.gc.decaying_class == <uint64_t>old_class + 1:  # The garbage collector is rewriting that class's totals.
        return
    for i in range(terms.n):
        if terms.counts[i] <= tuning.MIN_MOVED_COUNT or terms.sums[i] == 0:
            continue
        value = term_find(terms.blocks[i], old_class)
        if value == NULL or not has_moved(model, terms.blocks[i], value[0], new_class):
            continue
        forget_posting(terms, i, value, &model.context.classes.records[old_class].totals)
        value = term_find(terms.blocks[i], new_class)
        if value:
            value[0] = pack_value(sum_in(value[0]), max(weight_in(value[0]), new_weight), 0x8000)
