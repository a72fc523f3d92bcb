# Adding an example to its terms. It is all or nothing: reserve the records and larger blocks, and commit or cancel.

cdef inline bint has_room(const Term* term, unsigned n_more, int32_t highest_id) noexcept nogil:
    if is_dense(term):
        return n_more == 0 or <unsigned>highest_id < term_slots(term)
    return slots_for(term_size(term) + n_more) == slots_for(term_size(term))


cdef inline bint reserve_block(RerankWorkspace* work, Py_ssize_t i, unsigned n, unsigned id_bound) noexcept nogil:
    """Allocate a block for n classes, into which term i is to move. With a quarter of all ids it is dense."""
    cdef const Term* old = block_of(work.terms.records[i])
    cdef unsigned dense_slots = capacity_for(id_bound) if n > MAX_RARE_CLASSES and 4 * n >= id_bound else 0
    cdef Term* block = term_allocate(n, dense_slots)
    if block == NULL:
        return False
    work.reserved_blocks[work.n_reserved] = ReservedBlock(block=block, term=i)
    work.n_reserved += 1
    work.reserved_bytes += term_block_bytes(n, dense_slots)
    if old:
        work.reserved_bytes -= term_block_bytes(term_size(old), dense_slots_of(old))
    return True


cdef bint reserve_terms(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, const Context* context, bint allows_singletons
) noexcept nogil:
    """Make room for each term's record and its labels' postings. The caller must cancel after a failure too."""
    cdef ExampleTerms* terms = &work.terms
    cdef Py_ssize_t n_labels = labels.n if context.has_reranker else 0
    cdef unsigned n_missing, n_present
    cdef int32_t highest_id = labels.labels[n_labels - 1].class_id if n_labels else 0
    cdef Term* term
    work.n_reserved = work.reserved_bytes = 0
    if terms.n_unrecorded and not table_reserve(&reranker.terms, terms.n_unrecorded, sizeof(TermRecord)):
        return False
    if n_labels == 1:
        kernels.locate_postings(terms, highest_id, labels.labels[0].position)
    else:
        terms.located_class = NO_CLASS
    for i in range(terms.n):
        term = terms.blocks[i]
        if n_labels == 1:
            n_missing = terms.addresses[i] == NULL
        else:
            n_missing = 0
            for j in range(n_labels):
                n_missing += record_find(terms.records[i], labels.labels[j].class_id) == NULL
        if term != &terms.no_block:
            if n_missing == 0 or has_room(term, n_missing, highest_id):
                continue
            n_present = term_size(term)
        else:
            n_present = terms.records[i].contents.only_posting.value != 0
            if n_present == 0 and allows_singletons:
                continue
        if not reserve_block(work, i, n_present + n_missing, context.classes.id_bound):
            return False
    return True


cdef void cancel_terms(RerankWorkspace* work) noexcept nogil:
    for i in range(work.n_reserved):
        release(work.reserved_blocks[i].block)


cdef Py_ssize_t move_terms(Reranker* reranker, RerankWorkspace* work, const Context* context) noexcept nogil:
    """Add the new terms' records, and move terms into their reserved blocks. Return the growth in bytes."""
    cdef ExampleTerms* terms = &work.terms
    cdef ReservedBlock reserved
    if terms.n_unrecorded:
        for i in range(terms.n_common, terms.n):
            if terms.records[i] == &terms.no_record:
                terms.records[i] = <TermRecord*>table_add(&reranker.terms, terms.hashes[terms.entry_of_term[i]])
                set_only_posting(terms.records[i], 0, 0)
    for i in range(work.n_reserved):
        reserved = work.reserved_blocks[i]
        term_move(terms.records[reserved.term], reserved.block, context.clock.epoch)
        terms.blocks[reserved.term] = reserved.block
        if terms.located_class != NO_CLASS and terms.addresses[reserved.term]:
            terms.addresses[reserved.term] = term_find(reserved.block, terms.located_class)
    return work.reserved_bytes + TERM_RECORD_BYTES * terms.n_unrecorded


cdef void commit_terms(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, Context* context, double weight,
    double count,
) noexcept nogil:
    """Add the example to its terms' statistics and to each label's postings, after `move_terms`."""
    cdef Class* record
    kernels.store_terms(&work.terms, weight, count, labels.n, context.n_examples)
    if not context.has_reranker:
        return
    for i in range(labels.n):
        record = context.classes.records + labels.labels[i].class_id
        apply_class_decay(record, &context.clock)
        if labels.n > 1:
            memset(work.terms.addresses, 0, work.terms.n * sizeof(uint32_t*))
        kernels.add_to_postings(&work.terms, labels.labels + i, weight, context.n_examples, &record.totals)
    if reranker.sigmoid:
        for i in range(labels.n):
            promote_frequent_tag(reranker.sigmoid, context, labels.labels[i].class_id)
