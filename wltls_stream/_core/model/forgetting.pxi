# Forgetting is lazy. The clock advances with each example, and a feature decays when it is next changed.

cdef void apply_lazy_decay(const Model* model, Feature* feature) noexcept nogil:
    """Apply the forgetting since the feature's epoch to its weights, its count and its terms."""
    cdef double decay = count_decay(&model.context.clock, feature.row.epoch, feature.examples)
    trellis.row_decay(&feature.row, &model.context)
    feature.examples *= decay
    for sign in range(2):
        if feature.terms[sign]:
            rerank.term_decay(feature.terms[sign], decay)


cdef void advance_forgetting(Model* model, double weight) noexcept nogil:
    """Advance the clock by one example, and at a new epoch decay what every example uses."""
    cdef Context* context = &model.context
    cdef uint32_t old_epoch = context.clock.epoch
    clock_advance(&context.clock, context.forgetting * min(weight, 1.0))  # A heavy example is still only one.
    if context.clock.epoch == old_epoch:
        return
    cdef double decay = decay_since(&context.clock, old_epoch)
    context.weighted_examples *= decay
    trellis.row_decay(&model.trellis.constant_row, context)
    rerank.inflate_covariance(&model.reranker, BY_TERMS, decay)
    if model.dense.n_axes:
        rerank.inflate_covariance(&model.reranker, BY_VECTOR, decay)
        rerank.inflate_covariance(&model.reranker, BY_BOTH, decay)
