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
        overdue *= min(record.totals.examples / context.effective_examples, 1.0)
        errors[i] *= tuning.DAMPED_RAISE if errors[i] > 0 else 1 / (1 + overdue)


cdef void update_tag_terms(RerankWorkspace* work, LabelSet* labels, const RerankPlan* plan) noexcept nogil:
    """Teach the terms the listed tags' errors."""
    cdef TermErrors errors = TermErrors(
        errors=work.residuals.errors, lowered=work.term_errors.lowered, squared_error=0,
        term_lr=plan.lr if plan.updates_term_weights else 0,
        term_class_lr=plan.lr if plan.updates_term_class_weights else 0,
    )
    for i in range(work.shortlist.n):
        errors.lowered[i] = errors.errors[i] if errors.errors[i] < -tuning.MIN_POSTING_ERROR else 0
        errors.squared_error += errors.errors[i] * errors.errors[i]
    for i in range(labels.n):
        if labels.labels[i].position >= 0 and errors.errors[labels.labels[i].position] > tuning.MIN_POSTING_ERROR:
            labels.labels[i].error = errors.errors[labels.labels[i].position]
    kernels.step_terms(&work.terms, &work.shortlist, NULL, &errors)


cdef void sigmoid_update(
    Reranker* reranker, RerankWorkspace* work, LabelSet* labels, const Context* context, const RerankPlan* plan
) noexcept nogil:
    """Update each ranker that scored the example, and its terms. The terms must not have moved yet."""
    cdef SigmoidHead* head = reranker.sigmoid
    cdef const Shortlist* scores = NULL
    if plan.updates_rankers:
        for i in range(work.n_scored):
            scores = work.scored[i]
            kernels.sigmoid_residuals(scores, labels.targets, &work.residuals)
            update_sigmoid_ranker(&head.rankers[<int>scores.kind], scores, &work.residuals, context, plan.lr)
        update_biases(head.biases, work, context, plan.lr)  # The residuals are now the final ranker's.
    if not has_terms(work, context):
        return
    if scores != &work.shortlist:  # The terms learn from the residuals of their own ranker.
        kernels.sigmoid_residuals(&work.shortlist, labels.targets, &work.residuals)
    if plan.damps_absent_tags:
        damp_absent_tags(work, context)
    update_tag_terms(work, labels, plan)
