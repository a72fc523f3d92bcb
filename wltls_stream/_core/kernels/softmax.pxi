cdef void score_shortlist(const Reranker* reranker, Shortlist* shortlist) noexcept nogil:
    """A softmax over the weighted joint features. The first of equals is the best."""
    cdef Py_ssize_t i, n = shortlist.n
    cdef int feature
    cdef float* odds = shortlist.odds
    cdef Floats score, lowest = splat(INFINITY), zero = splat(0)
    for i in range(0, n, 16):
        score = sub(zero, load(shortlist.priors + i))
        for feature in range(shortlist.n_joint):
            score = sub(score, mul(load(shortlist.joint[feature] + i), splat(reranker.weights[feature])))
        store(odds + i, score)
        lowest = minimum(lowest, where_less(to_floats(lane_numbers()), splat(n - i), score, splat(INFINITY)))
    lowest = splat(least(lowest))
    cdef unsigned best
    for i in range(padded(n) - 16, -1, -16):
        score = minimum(lanes_exp(clamp(sub(lowest, load(odds + i)), 60), False), splat(1))
        score = where_less(to_floats(lane_numbers()), splat(n - i), score, zero)
        store(odds + i, score)
        best = less_bits(score, splat(1)) ^ 0xFFFF
        if best:
            shortlist.best = i + lowest_bit(best)
    cdef double even = 0, odd = 0  # In double precision, so that the probabilities add up to 1.
    for i in range(0, n, 2):
        even += odds[i]
        odd += odds[i + 1]
    shortlist.total_odds = even + odd


cdef double step_reranker(Reranker* reranker, const Shortlist* shortlist, Py_ssize_t right, double w) noexcept nogil:
    """One second-order step along the right class's features less the expected ones. Returns that gap's score."""
    cdef double gradient[MAX_JOINT]
    cdef double direction[MAX_JOINT]
    cdef double curvature = 0, lead = 0, share = 1 / shortlist.total_odds
    cdef int a, b, n = shortlist.n_joint
    cdef Py_ssize_t i
    cdef const float* values
    cdef Floats gap
    for b in range(MAX_JOINT):
        direction[b] = 0
    for a in range(n):
        values = shortlist.joint[a]
        gap = splat(0)
        for i in range(0, shortlist.n, 16):
            gap = add(gap, mul(sub(splat(values[right]), load(values + i)), load(shortlist.odds + i)))
        gradient[a] = total(gap) * share
    for a in range(n):
        for b in range(MAX_JOINT):
            direction[b] += reranker.covariance[a][b] * gradient[a]
    for a in range(n):
        curvature += gradient[a] * direction[a]
        lead += gradient[a] * reranker.weights[a]
    if not curvature > 1e-30:
        return lead
    cdef double scale = 1 / (1 / w + curvature)
    for a in range(n):
        reranker.weights[a] += 5 * scale * direction[a]
        for b in range(MAX_JOINT):
            reranker.covariance[a][b] -= direction[a] * direction[b] * scale
    return lead
