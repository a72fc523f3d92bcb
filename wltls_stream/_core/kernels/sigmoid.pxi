# The sigmoid ranker: a logistic regression on each listed tag's pair features, and the Newton step that trains it.

cdef enum:  # A logit is clamped to this range, in which a float probability is neither 0 nor 1.
    MIN_LOGIT = -30
    MAX_LOGIT = 15


cdef void sigmoid_scores(const SigmoidRanker* ranker, Shortlist* shortlist) noexcept nogil:
    """Set `probs` to each tag's own probability, and `best` to the first highest."""
    cdef Py_ssize_t i, n = shortlist.n
    cdef float* probs = shortlist.probs
    cdef Floats negated_logit, prob, one = splat(1), zero = splat(0)
    for i in range(0, n, 16):
        negated_logit = zero
        for feature in range(shortlist.n_features):
            negated_logit = sub(
                negated_logit, mul(load(shortlist.features[feature] + i), splat(ranker.weights[feature]))
            )
        negated_logit = maximum(minimum(negated_logit, splat(-<int>MIN_LOGIT)), splat(-<int>MAX_LOGIT))
        prob = divide(one, add(one, chunk_exp(negated_logit, False)))
        store(probs + i, where_first(n - i, prob, zero))
    shortlist.best = most_probable(probs, chunks_for(n))
    shortlist.normaliser = shortlist.p_in_shortlist = 1


cdef void sigmoid_residuals(const Shortlist* shortlist, const float* targets, Residuals* residuals) noexcept nogil:
    """Find each position's error and slope. A negative target means that the position has no error."""
    cdef Floats prob, target, error, min_slope, zero = splat(0)
    for i in range(0, shortlist.n, 16):
        prob, target = load(shortlist.probs + i), load(targets + i)
        error = where_less(target, zero, zero, sub(target, prob))
        store(residuals.errors + i, error)
        # A confident mistake has almost no slope, so without a floor Newton's step would overshoot.
        min_slope = mul(maximum(error, negate(error)), splat(tuning.MIN_SLOPE_PER_ERROR))
        store(residuals.slopes + i, maximum(mul(prob, sub(splat(1), prob)), min_slope))


cdef void solve_damped(const SigmoidRanker* ranker, double* x, int n) noexcept nogil:
    """Replace x with (curvature + NEWTON_DAMPING * I) ** -1 x, by an LDL factorisation."""
    cdef double lower[MAX_TAG_FEATURES][MAX_TAG_FEATURES]
    cdef double column[MAX_TAG_FEATURES]
    cdef double inverse, factor
    memcpy(lower, ranker.curvature, n * sizeof(lower[0]))
    for c in range(n):
        # Rounding, or a damaged file, could leave a pivot below what the damping alone guarantees.
        inverse = 1 / max(lower[c][c] + tuning.NEWTON_DAMPING + 1e-5 * ranker.curvature[c][c], tuning.NEWTON_DAMPING)
        for a in range(c + 1, n):
            column[a] = lower[a][c]
        for a in range(c + 1, n):
            factor = lower[a][c] = column[a] * inverse
            x[a] -= factor * x[c]
            for b in range(c + 1, a + 1):
                lower[a][b] -= factor * column[b]
        x[c] *= inverse
    for a in range(n - 1, 0, -1):
        for c in range(a):
            x[c] -= lower[a][c] * x[a]


cdef void sigmoid_step(
    SigmoidRanker* ranker, const Shortlist* shortlist, const Residuals* residuals, double lr, double decay
) noexcept nogil:
    """Decay the curvature, add this example's, and take one Newton step of bounded length on the logistic loss."""
    cdef double step[MAX_TAG_FEATURES]
    cdef Floats products[MAX_TAG_FEATURES]
    cdef Floats gradient, weighted
    cdef double length = 0, curvature
    cdef int a, b, n = shortlist.n_features
    for a in range(n):
        gradient = splat(0)
        for b in range(a + 1):
            products[b] = splat(0)
        for i in range(0, shortlist.n, 16):
            gradient = add(gradient, mul(load(shortlist.features[a] + i), load(residuals.errors + i)))
            weighted = mul(load(shortlist.features[a] + i), load(residuals.slopes + i))
            for b in range(a + 1):
                products[b] = add(products[b], mul(weighted, load(shortlist.features[b] + i)))
        step[a] = lr * total(gradient)
        for b in range(a + 1):
            curvature = decay * ranker.curvature[a][b] + lr * total(products[b])
            ranker.curvature[a][b] = curvature if fabs(curvature) > 1e-30 else 0  # Subnormal numbers would be slow.
    solve_damped(ranker, step, n)
    for a in range(n):
        length += fabs(step[a])
    if length < 1e30:  # A step that has overflowed or is NaN is skipped.
        for a in range(n):
            ranker.weights[a] += step[a] * min(1.0, tuning.MAX_NEWTON_STEP / (length + 1e-30))
