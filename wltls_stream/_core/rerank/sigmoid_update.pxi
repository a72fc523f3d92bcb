# How the sigmoid head learns.

cdef void update_sigmoid_ranker(
    SigmoidRanker* ranker, const Shortlist* shortlist, const Residuals* residuals, const Context* context, double lr
) noexcept nogil:
    """Take a Newton step. The curvature's memory starts short, because the pair features change fastest at first."""
    cdef double max_memory = 1 / max(context.forgetting, 1 / tuning.MAX_CURVATURE_MEMORY)
    cdef double memory = min(context.n_examples * tuning.CURVATURE_MEMORY_SHARE, max_memory)
    cdef double warm_up = min(context.n_examples / tuning.SIGMOID_WARM_UP, 1.0)
    lr *= warm_up * warm_up
    kernels.sigmoid_step(ranker, shortlist, residuals, lr, 1 - lr / (tuning.MIN_CURVATURE_MEMORY + memory))


cdef void update_biases(TagBias* biases, const RerankWorkspace* work, const Context* context, float lr) noexcept nogil:
    """Take an AdaGrad step on each listed tag's bias."""
    cdef float max_squares = 1 / max(tuning.TAG_BIAS_FORGETTING * context.forgetting, 1e-18)
    cdef const float* errors = work.residuals.errors
    cdef TagBias* bias
    for i in range(work.shortlist.n):
        bias = biases + work.shortlist.classes[i]
        bias.squares = min(bias.squares + lr * errors[i] * errors[i] + <float>1e-20, max_squares)
        bias.value += tuning.TAG_BIAS_LR * lr * errors[i] / sqrtf(bias.squares + tuning.TAG_BIAS_DAMPING)


cdef void damp_absent_tags(RerankWorkspace* work, const Context* context) noexcept nogil:
    """Shrink a wrong tag's error by how often it should have come since it last did, or it would only ever fall."""
    cdef float* errors = work.residuals.errors
    cdef const Class* record
    cdef double overdue
    for i in range(work.shortlist.n):
        record = context.classes.records + work.shortlist.classes[i]
        overdue = context.n_examples - record.last_seen
        overdue *= min(record.totals.examples / context.weighted_examples, 1.0)
        errors[i] *= tuning.DAMPED_RAISE if errors[i] > 0 else 1 / (1 + overdue)


cdef void sigmoid_update(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, const Context* context, const RerankPlan* plan
) noexcept nogil:
    """Update each ranker that scored the example, and its terms. The example must be in the postings by now."""
    cdef SigmoidHead* head = reranker.sigmoid
    cdef const Shortlist* scores = NULL
    if plan.updates_rankers:
        for i in range(work.n_scored):
            scores = work.scored[i]
            kernels.sigmoid_residuals(scores, labels.targets, &work.residuals)
            update_sigmoid_ranker(&head.rankers[<int>scores.kind], scores, &work.residuals, context, plan.global_lr)
        update_biases(head.biases, work, context, plan.global_lr)  # The residuals are now the final ranker's.
    if not has_terms(work, context):
        return
    if scores != &work.shortlist:  # The terms learn from the residuals of their own ranker.
        kernels.sigmoid_residuals(&work.shortlist, labels.targets, &work.residuals)
    if plan.damps_absent_tags:
        damp_absent_tags(work, context)
    if plan.updates_term_class_weights:
        kernels.sigmoid_step_postings(&work.terms, &work.shortlist, &work.residuals, plan.local_lr)
    if plan.updates_term_weights:
        kernels.sigmoid_step_term_weights(&work.terms, &work.shortlist, &work.residuals, plan.global_lr)
