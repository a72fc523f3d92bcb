# Adding an example to its classes' postings. It is all or nothing: reserve the larger terms, and commit or cancel.

cdef inline bint has_room(const Term* term, unsigned n_more, int32_t highest_id) noexcept nogil:
    if is_dense(term):
        return <unsigned>highest_id < term_slots(term)
    return slots_for(term.n + n_more) == slots_for(term.n)


cdef bint reserve_postings(RerankWorkspace* work, const LabelSet* labels, const Context* context) noexcept nogil:
    """Allocate a larger block for each term that lacks room for the labels. The caller must cancel after a failure."""
    cdef const ExampleTerms* example = &work.terms
    cdef Py_ssize_t i, j, n_chunks = padded(work.shortlist.n) // 16
    cdef unsigned n, n_missing, id_bound = context.classes.id_bound
    cdef int32_t highest_id
    cdef const Term* term
    cdef Label label
    cdef bint is_present
    memset(work.reserved_terms, 0, example.n * sizeof(Term*))
    for i in range(example.n):
        term, n_missing, highest_id = example.terms[i], 0, 0
        for j in range(labels.n):
            label = labels.labels[j]
            if label.position >= 0:
                is_present = has_term(example, i, n_chunks, label.position)
            else:
                is_present = term_find(term, label.class_id) != NULL
            if not is_present:
                n_missing, highest_id = n_missing + 1, label.class_id
        if n_missing == 0 or term and has_room(term, n_missing, highest_id):
            continue
        n = term.n + n_missing if term else n_missing
        work.reserved_terms[i] = term_allocate(n, capacity_for(id_bound) if n > GROUP and 4 * n >= id_bound else 0)
        if work.reserved_terms[i] == NULL:
            return False
    return True


cdef void cancel_postings(RerankWorkspace* work) noexcept nogil:
    for i in range(work.terms.n):
        release(work.reserved_terms[i])


cdef Py_ssize_t move_terms(RerankWorkspace* work) noexcept nogil:
    """Move the terms into their reserved blocks, and return the growth in bytes. The caller stores the new pointers."""
    cdef Term** terms = work.terms.terms
    cdef Py_ssize_t i, growth = 0
    for i in range(work.terms.n):
        if work.reserved_terms[i]:
            growth -= term_bytes(terms[i])
            term_move(terms + i, work.reserved_terms[i])
            growth += term_bytes(terms[i])
    return growth


cdef Py_ssize_t commit_postings(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, Context* context, double weight
) noexcept nogil:
    """Add the example to each label's postings, after `move_terms`. Return the growth in bytes.

    A term's sum must count an example once however many tags it has, so a tagger's caller adds to that itself.
    """
    cdef Py_ssize_t i, growth = 0
    cdef int32_t class_id
    cdef Class* record
    for i in range(labels.n):
        class_id = labels.labels[i].class_id
        record = context.classes.records + class_id
        apply_class_decay(record, &context.clock)
        growth += kernels.add_to_postings(&work.terms, class_id, weight, &record.totals, not context.is_multilabel)
    if reranker.sigmoid:
        for i in range(labels.n):
            promote_frequent_tag(reranker.sigmoid, context, labels.labels[i].class_id)
    return growth
