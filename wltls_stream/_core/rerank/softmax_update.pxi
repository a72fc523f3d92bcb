# How the softmax head learns. `right` is the right class's position on the shortlist, or -1 if it is not listed.
#
# A ranker has two models: a softmax over the listed classes, and a logistic regression for the shortlist's recall,
# which is the probability that the right class is listed at all.

cdef inline double initial_weight(RankerKind kind, int feature) noexcept nogil:
    if kind == BY_TERMS:
        return tuning.SOFTMAX_TERM_WEIGHTS[feature]
    if kind == BY_RARE_TERMS:
        return tuning.SOFTMAX_RARE_TERM_WEIGHTS[feature]
    return tuning.SOFTMAX_VECTOR_WEIGHTS[feature] if kind == BY_VECTOR else tuning.SOFTMAX_COMBINED_WEIGHTS[feature]


cdef void reset_ranker(Reranker* reranker, RankerKind kind) noexcept nogil:
    """Give a softmax ranker its starting weights, and a unit covariance."""
    cdef SoftmaxRanker* ranker = softmax_ranker(reranker, kind)
    memset(ranker, 0, sizeof(SoftmaxRanker))
    for i in range(MAX_PAIR_FEATURES):
        ranker.weights[i], ranker.covariance[i][i] = initial_weight(kind, i), 1
    ranker.recall_weights[0], ranker.recall_weights[1] = 1, tuning.INITIAL_RECALL_SLOPE
    for i in range(N_RECALL_FEATURES):
        ranker.recall_covariance[i][i] = 1


cdef void inflate_covariance(Reranker* reranker, RankerKind kind, double decay) noexcept nogil:
    """Decay a softmax ranker's precision so that it learns faster. No weight gets less certain than at the start."""
    cdef SoftmaxRanker* ranker = softmax_ranker(reranker, kind)
    cdef double scales[MAX_PAIR_FEATURES]
    for a in range(MAX_PAIR_FEATURES):
        scales[a] = 1 / sqrt(max(decay, ranker.covariance[a][a]))
    for a in range(MAX_PAIR_FEATURES):
        for b in range(MAX_PAIR_FEATURES):
            ranker.covariance[a][b] *= scales[a] * scales[b]


cdef void update_recall(SoftmaxRanker* ranker, const Shortlist* shortlist, bint is_listed, double lr) noexcept nogil:
    """Take an extended Kalman filter's step on the logistic regression that gives `p_in_shortlist`."""
    cdef const double* features = &shortlist.recall_features[0]
    cdef double direction[N_RECALL_FEATURES]
    cdef double p = shortlist.p_in_shortlist, variance = 0
    cdef double curvature = lr * max(p * (1 - p), tuning.MIN_RECALL_CURVATURE)
    for a in range(N_RECALL_FEATURES):
        direction[a] = 0
        for b in range(N_RECALL_FEATURES):
            direction[a] += ranker.recall_covariance[a][b] * features[b]
        variance += direction[a] * features[a]
    cdef double gain = 1 / (1 + curvature * max(variance, 0.0))
    for a in range(N_RECALL_FEATURES):
        ranker.recall_weights[a] += lr * (is_listed - p) * gain * direction[a]
        for b in range(N_RECALL_FEATURES):
            ranker.recall_covariance[a][b] -= direction[a] * direction[b] * (curvature * gain)
        if ranker.recall_covariance[a][a] < 1:  # This process noise lets the weights follow a changing stream.
            ranker.recall_covariance[a][a] += tuning.RECALL_DRIFT * curvature


cdef bint update_exemplar_match(
    SoftmaxRanker* ranker, const Shortlist* shortlist, Py_ssize_t right, double lr
) noexcept nogil:
    """Take a gradient step on the weight of EXEMPLAR_MATCH alone. Return whether any listed class had a match."""
    cdef const float* matches = shortlist.features[pair.EXEMPLAR_MATCH]
    cdef double expected = 0, highest = 0
    for i in range(shortlist.n):
        expected += matches[i] * shortlist.probs[i] / shortlist.normaliser
        highest = max(highest, matches[i])
    ranker.weights[pair.EXEMPLAR_MATCH] += tuning.EXEMPLAR_MATCH_LR * lr * (matches[right] - expected)
    return highest > 0


cdef inline void keep_from_negative(SoftmaxRanker* ranker, int feature) noexcept nogil:
    """Raise a negative weight to 0 along its covariance. Raising it alone would make the other weights run away."""
    if ranker.weights[feature] >= 0 or not ranker.covariance[feature][feature] > 1e-30:
        return
    cdef double step = ranker.weights[feature] / ranker.covariance[feature][feature]
    for i in range(MAX_PAIR_FEATURES):
        ranker.weights[i] -= step * ranker.covariance[feature][i]
    ranker.weights[feature] = 0


cdef void update_softmax_ranker(
    SoftmaxRanker* ranker, const Shortlist* shortlist, const Context* context, Py_ssize_t right, double lr
) noexcept nogil:
    # A vector that matches an exemplar is decided by that match, and says nothing about the other features.
    if shortlist.kind == BY_VECTOR and update_exemplar_match(ranker, shortlist, right, lr):
        return
    lr *= tuning.VECTOR_LR if shortlist.kind == BY_VECTOR else 1
    kernels.softmax_step(ranker, shortlist, right, lr, tuning.MAX_SCORE_CHANGE_PER_CLASS * context.classes.n)
    # Without the reranker, the only pair feature is the path's cost, and its weight is an inverse temperature.
    if shortlist.kind == BY_TERMS and not context.has_reranker:
        ranker.weights[0] = max(ranker.weights[0], 1e-3)  # A negative weight would reverse the trellis's order.
    elif shortlist.kind == BY_TERMS:  # A negative weight would count a term that came once against its class.
        keep_from_negative(ranker, pair.LOG_SHARE)


cdef void update_terms(RerankWorkspace* work, Label* label, Py_ssize_t right, const RerankPlan* plan) noexcept nogil:
    """Teach the terms the errors of the classes that were scored by all of them. `right` is an index among those."""
    cdef const Shortlist* scored = &work.finalists if work.finalists.n else &work.shortlist
    cdef const int32_t* positions = &work.finalist_positions[0] if work.finalists.n else NULL
    cdef TermErrors* errors = &work.term_errors
    cdef float lowest, to_probability = 1 / scored.normaliser
    cdef Py_ssize_t position, rival = 0
    label.error = 1 - scored.probs[right] * to_probability
    memset(errors.errors, 0, 4 * work.shortlist.n)
    memset(errors.lowered, 0, 4 * work.shortlist.n)
    for i in range(scored.n):
        errors.errors[positions[i] if positions else i] = (i == right) - scored.probs[i] * to_probability
    errors.squared_error = label.error * label.error
    for _ in range(tuning.N_CORRECTED_RIVALS):  # Each pass finds the likeliest rival that is not yet to be lowered.
        lowest = 0
        for i in range(scored.n):
            position = positions[i] if positions else i
            if errors.errors[position] < lowest and errors.lowered[position] == 0:
                rival, lowest = position, errors.errors[position]
        if lowest > -tuning.MIN_POSTING_ERROR:
            break
        errors.lowered[rival] = lowest
        errors.squared_error += lowest * lowest
    errors.term_lr = plan.lr if plan.updates_term_weights else 0
    errors.term_class_lr = plan.lr if plan.updates_term_class_weights else 0
    kernels.step_terms(&work.terms, scored, positions, errors)


cdef void softmax_update(
    Reranker* reranker, RerankWorkspace* work, LabelSet* labels, const Context* context, const RerankPlan* plan
) noexcept nogil:
    """Update each ranker that scored the example, and its terms. The terms must not have moved yet."""
    cdef Label* label = labels.labels
    cdef Py_ssize_t right, as_scored = label.position
    cdef const Shortlist* scores
    if work.finalists.n and label.position >= 0:
        as_scored = position_of(&work.finalists, label.class_id)
    for i in range(work.n_scored if plan.updates_rankers else 0):
        scores = work.scored[i]
        ranker = softmax_ranker(reranker, scores.kind)
        right = as_scored if scores == &work.finalists else label.position
        if scores.kind != BY_RARE_TERMS:
            update_recall(ranker, scores, label.position >= 0, plan.lr)
        if right >= 0:
            update_softmax_ranker(ranker, scores, context, right, plan.lr)
    if as_scored >= 0 and has_terms(work, context) and (plan.updates_term_weights or plan.updates_term_class_weights):
        update_terms(work, label, as_scored, plan)
