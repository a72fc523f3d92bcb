# Forgetting is lazy. The clock advances with each example, and a term decays when it is next changed.

cdef void apply_lazy_decay(const Model* model, Term* term) noexcept nogil:
    """Apply the forgetting since the term's epoch to its edge weights, its statistics and its postings."""
    if term and term.row.epoch != model.context.clock.epoch:
        rerank.term_decay(term, count_decay(&model.context.clock, term.row.epoch, term.count))
        trellis.row_decay(&term.row, &model.context)


cdef void inflate_term_rankers(Model* model, double decay) noexcept nogil:
    rerank.inflate_covariance(&model.reranker, BY_TERMS, decay)
    rerank.inflate_covariance(&model.reranker, BY_RARE_TERMS, decay)


cdef void advance_forgetting(Model* model, double weight) noexcept nogil:
    """Advance the clock by one example, and at a new epoch decay what every example uses."""
    cdef Context* context = &model.context
    cdef uint32_t old_epoch = context.clock.epoch
    clock_advance(&context.clock, context.forgetting * min(weight, 1.0))  # A heavy example is still only one.
    if context.clock.epoch == old_epoch:
        return
    cdef double decay = decay_since(&context.clock, old_epoch)
    context.effective_examples *= decay
    trellis.row_decay(&model.trellis.constant_row, context)
    inflate_term_rankers(model, decay)
    if model.dense.n_axes:
        rerank.inflate_covariance(&model.reranker, BY_VECTOR, decay)
        rerank.inflate_covariance(&model.reranker, BY_BOTH, decay)
