# The classifier's head: a softmax over the shortlist, and the probability that the right class is on it at all.

cdef void write_rare_class_priors(
    Shortlist* shortlist, const Context* context, const float* log_counts, double log_count_weight, double usual
) noexcept nogil:
    """Lower the score of each class whose log count is below `usual`, by less the longer ago it last came.

    A class of a few examples fits them too well, and the ranker cannot learn that until the class has been judged on
    later ones. A ranker whose `log_count_weight` is negative favours small classes, so the penalty grows with that.
    """
    cdef float half_life = tuning.PRIOR_HALF_LIFE, usual_log_count = min(usual, tuning.MAX_LOG_COUNT), absence
    cdef float penalty = tuning.RARE_CLASS_PENALTY + tuning.RARE_CLASS_WEIGHT_SHARE * max(0.0, -log_count_weight)
    penalty *= half_life
    for i in range(padded(shortlist.n)):
        absence = <int64_t>(context.n_examples - context.classes.records[shortlist.classes[i]].last_seen)
        shortlist.priors[i] = penalty / (half_life + absence) * min(<float>0, log_counts[i] - usual_log_count)


cdef void estimate_recall(
    const SoftmaxRanker* ranker, Shortlist* shortlist, double a, double b, double c
) noexcept nogil:
    """Write `p_in_shortlist`, from the best class's log probability and three signs of how well that class fits.

    Callers scale the three signs to about unit size, because the weights start with a unit covariance.
    """
    cdef double* features = shortlist.recall_features
    cdef double logit = 0
    features[0], features[1], features[2], features[3], features[4] = 1, -natural_log(shortlist.normaliser), a, b, c
    for i in range(N_RECALL_FEATURES):
        logit += features[i] * ranker.recall_weights[i]
    shortlist.p_in_shortlist = 1 / (1 + exponential(-max(logit, -20.0)))


cdef void softmax_by_terms(
    const SoftmaxRanker* ranker, Shortlist* shortlist, const Context* context, double usual_log_count
) noexcept nogil:
    cdef float** features = shortlist.features
    shortlist.n_features = pair.N_TERM_FEATURES
    write_rare_class_priors(
        shortlist, context, features[pair.LOG_EXAMPLES], ranker.weights[pair.LOG_EXAMPLES], usual_log_count
    )
    kernels.softmax_scores(ranker, shortlist)
    if shortlist.kind == BY_RARE_TERMS:  # The second stage knows better whether the right class is listed.
        return
    cdef Py_ssize_t best = shortlist.best
    cdef double share = 0.5 * (features[pair.LOG_SHARE][best] + 3)
    estimate_recall(ranker, shortlist, 2 * features[pair.ROOT_COSINE][best], features[pair.PATH_SCORE][best], share)


cdef void softmax_by_vector(
    const SoftmaxRanker* ranker, Shortlist* shortlist, const Context* context, double usual_log_count
) noexcept nogil:
    cdef float** features = shortlist.features
    cdef double log_count_weight = ranker.weights[pair.VECTOR_LOG_EXAMPLES]
    shortlist.n_features = pair.N_VECTOR_FEATURES
    write_rare_class_priors(shortlist, context, features[pair.VECTOR_LOG_EXAMPLES], log_count_weight, usual_log_count)
    for i in range(shortlist.n):  # A few vectors describe a class far better than a few texts do.
        shortlist.priors[i] *= sqrtf(features[pair.VECTOR_INVERSE_EXAMPLES][i])
    kernels.softmax_scores(ranker, shortlist)
    cdef Py_ssize_t best = shortlist.best
    estimate_recall(
        ranker, shortlist, 0.2 * features[pair.MEAN_COSINE][best], 0.2 * features[pair.LINEAR_SCORE][best],
        0.5 * features[pair.NEAREST_CLOSENESS][best],
    )


cdef inline double clipped_logit(double p) noexcept nogil:
    return natural_log(max(p, 1e-3) / max(1 - p, 1e-3))


cdef void softmax_by_both(const SoftmaxRanker* ranker, RerankWorkspace* work) noexcept nogil:
    """Score the classes by their log probabilities under the other two rankers."""
    cdef Shortlist* shortlist = &work.by_both
    cdef const Shortlist* by_terms = &work.shortlist
    cdef const Shortlist* by_vector = &work.by_vector
    cdef float** features = shortlist.features
    cdef bint has_no_vector
    shortlist.n_features = pair.N_COMBINED_FEATURES
    for i in range(padded(shortlist.n)):
        shortlist.examples[i] = by_vector.examples[i] if i < shortlist.n else 0
        has_no_vector = shortlist.examples[i] == 0  # Then the example's vector says nothing against the class.
        features[pair.TERMS_LOG_PROB][i] = by_terms.probs[i]
        features[pair.VECTOR_LOG_PROB][i] = by_terms.probs[i] if has_no_vector else by_vector.probs[i]
        features[pair.COMBINED_LOG_EXAMPLES][i] = by_vector.features[pair.VECTOR_LOG_EXAMPLES][i]
        features[pair.COMBINED_INVERSE_EXAMPLES][i] = by_vector.features[pair.VECTOR_INVERSE_EXAMPLES][i]
        features[pair.HAS_NO_VECTOR][i] = has_no_vector
    kernels.scaled_logs(features[pair.TERMS_LOG_PROB], shortlist.n, 1)
    kernels.scaled_logs(features[pair.VECTOR_LOG_PROB], shortlist.n, 1)
    kernels.softmax_scores(ranker, shortlist)
    cdef double terms_logit = clipped_logit(by_terms.p_in_shortlist)
    estimate_recall(ranker, shortlist, 0.5 * terms_logit, 0.5 * clipped_logit(by_vector.p_in_shortlist), 0)


cdef void softmax_score(
    const Reranker* reranker, RerankWorkspace* work, Shortlist* shortlist, const Context* context,
    double usual_log_count,
) noexcept nogil:
    cdef const SoftmaxRanker* ranker = softmax_ranker(reranker, shortlist.kind)
    if shortlist.kind == BY_VECTOR:
        softmax_by_vector(ranker, shortlist, context, usual_log_count)
    elif shortlist.kind == BY_BOTH:
        softmax_by_both(ranker, work)
    elif context.has_reranker:
        softmax_by_terms(ranker, shortlist, context, usual_log_count)
    else:  # The path's cost is the only feature, so the order is the trellis's and only the temperature is learned.
        shortlist.n_features = 1
        kernels.softmax_scores(ranker, shortlist)
        estimate_recall(ranker, shortlist, 0, 0, 0)
