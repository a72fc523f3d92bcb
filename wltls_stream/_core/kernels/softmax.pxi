# The softmax ranker: a linear score of each listed class's pair features, and the second-order step that trains it.

cdef void softmax_scores(const SoftmaxRanker* ranker, Shortlist* shortlist) noexcept nogil:
    """Set `probs` to exp(score - highest score), `normaliser` to their sum, and `best` to the first highest."""
    cdef Py_ssize_t i, n = shortlist.n
    cdef unsigned best_lanes
    cdef float* probs = shortlist.probs
    cdef Floats cost, prob, lowest = splat(INFINITY)
    for i in range(0, n, 16):  # This pass stores costs, which are negated scores, because `least` finds a minimum.
        cost = negate(load(shortlist.priors + i))
        for feature in range(shortlist.n_features):
            cost = sub(cost, mul(load(shortlist.features[feature] + i), splat(ranker.weights[feature])))
        store(probs + i, cost)
        lowest = minimum(lowest, where_first(n - i, cost, splat(INFINITY)))
    lowest = splat(least(lowest))
    for i in range(padded(n) - 16, -1, -16):
        prob = minimum(chunk_exp(clamp(sub(lowest, load(probs + i)), MAX_EXPONENT), False), splat(1))
        prob = where_first(n - i, prob, splat(0))
        store(probs + i, prob)
        best_lanes = less_bits(prob, splat(1)) ^ ALL_LANES
        if best_lanes:
            shortlist.best = i + lowest_bit(best_lanes)
    cdef double even = 0, odd = 0  # The sum is in double precision, so that the probabilities add up to 1.
    for i in range(0, n, 2):
        even += probs[i]
        odd += probs[i + 1]
    shortlist.normaliser = even + odd


cdef void softmax_step(
    SoftmaxRanker* ranker, const Shortlist* shortlist, Py_ssize_t right, double lr, double max_change
) noexcept nogil:
    """Take an online Newton step on the log loss.

    The covariance is the inverse of the summed outer products of the gradients, kept up by a rank-one update.
    The step is shortened if it would raise the right class's lead over the expected score by more than `max_change`.
    """
    cdef double gradient[MAX_PAIR_FEATURES]  # The right class's features less the expected ones.
    cdef double direction[MAX_PAIR_FEATURES]  # The covariance times the gradient.
    cdef double variance = 0, to_probability = 1 / shortlist.normaliser
    cdef int a, b, n = shortlist.n_features
    cdef const float* values
    cdef Floats gaps
    for b in range(MAX_PAIR_FEATURES):
        direction[b] = 0
    for a in range(n):
        values = shortlist.features[a]
        gaps = splat(0)
        for i in range(0, shortlist.n, 16):
            gaps = add(gaps, mul(sub(splat(values[right]), load(values + i)), load(shortlist.probs + i)))
        gradient[a] = total(gaps) * to_probability
    for a in range(n):
        for b in range(MAX_PAIR_FEATURES):
            direction[b] += ranker.covariance[a][b] * gradient[a]
    for a in range(n):
        variance += gradient[a] * direction[a]
    if not variance > 1e-30:  # This form of the test also catches NaN.
        return
    cdef double scale = 1 / (1 / lr + variance)
    cdef double step = min(tuning.SOFTMAX_STEP * scale, max_change / variance)
    for a in range(n):
        ranker.weights[a] += step * direction[a]
        for b in range(MAX_PAIR_FEATURES):
            ranker.covariance[a][b] -= direction[a] * direction[b] * scale
