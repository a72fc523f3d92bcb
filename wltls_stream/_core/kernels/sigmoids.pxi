cdef double DAMPING = 3  # The curvature that the first weights are taken to have.
cdef float SLIGHT = 0.03  # An error that is not worth a look-up in each term.


cdef void score_tags(const TagJudge* judge, Shortlist* shortlist) noexcept nogil:
    """A sigmoid of each tag's weighted joint features. The first of equals is the best."""
    cdef Py_ssize_t i, n = shortlist.n
    cdef int feature
    cdef float* odds = shortlist.odds
    cdef Floats score, lowest = splat(0), one = splat(1), zero = splat(0)
    for i in range(0, n, 16):
        score = zero
        for feature in range(shortlist.n_joint):
            score = sub(score, mul(load(shortlist.joint[feature] + i), splat(judge.weights[feature])))
        score = divide(one, add(one, lanes_exp(maximum(clamp(score, 30), splat(-15)), False)))
        score = where_less(to_floats(lane_numbers()), splat(n - i), score, zero)
        store(odds + i, score)
        lowest = minimum(lowest, sub(zero, score))
    lowest = splat(-least(lowest))
    cdef unsigned best
    for i in range(padded(n) - 16, -1, -16):
        best = less_bits(load(odds + i), lowest) ^ 0xFFFF
        if best:
            shortlist.best = i + lowest_bit(best)
    shortlist.total_odds = shortlist.listed = 1


cdef void find_errors(const Shortlist* shortlist, Marks* marks) noexcept nogil:
    """A sure mistake has next to no slope, so it is given some: Newton's step would overshoot."""
    cdef Py_ssize_t i
    cdef Floats chance, target, error, zero = splat(0)
    for i in range(0, shortlist.n, 16):
        chance, target = load(shortlist.odds + i), load(marks.targets + i)
        error = where_less(target, zero, zero, sub(target, chance))
        store(marks.errors + i, error)
        error = mul(maximum(error, sub(zero, error)), splat(0.125))
        store(marks.slopes + i, maximum(mul(chance, sub(splat(1), chance)), error))


cdef void solve_damped(const TagJudge* judge, double* x, int n) noexcept nogil:
    """Replace x with (curvature + DAMPING) ** -1 x, by an LDL factorisation."""
    cdef double lower[MAX_JOINT][MAX_JOINT]
    cdef double column[MAX_JOINT]
    cdef double inverse, factor
    cdef int a, b, c
    memcpy(lower, judge.curvature, n * sizeof(lower[0]))
    for c in range(n):
        # Rounding, or a file, could leave a pivot below what the damping alone guarantees.
        inverse = 1 / max(lower[c][c] + DAMPING + 1e-5 * judge.curvature[c][c], DAMPING)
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


cdef void step_tag_judge(
    TagJudge* judge, const Shortlist* shortlist, const Marks* marks, double w, double kept
) noexcept nogil:
    """One step of Newton's method on the logistic loss, by a curvature that keeps that share of its past."""
    cdef double step[MAX_JOINT]
    cdef Floats sums[MAX_JOINT]
    cdef Floats gradient, sloped
    cdef double length = 0, sum_of_products
    cdef int a, b, n = shortlist.n_joint
    cdef Py_ssize_t i
    for a in range(n):
        gradient = splat(0)
        for b in range(a + 1):
            sums[b] = splat(0)
        for i in range(0, shortlist.n, 16):
            gradient = add(gradient, mul(load(shortlist.joint[a] + i), load(marks.errors + i)))
            sloped = mul(load(shortlist.joint[a] + i), load(marks.slopes + i))
            for b in range(a + 1):
                sums[b] = add(sums[b], mul(sloped, load(shortlist.joint[b] + i)))
        step[a] = w * total(gradient)
        for b in range(a + 1):
            sum_of_products = kept * judge.curvature[a][b] + w * total(sums[b])
            judge.curvature[a][b] = sum_of_products if fabs(sum_of_products) > 1e-30 else 0
    solve_damped(judge, step, n)
    for a in range(n):
        length += fabs(step[a])
    for a in range(n if length < 1e30 else 0):
        judge.weights[a] += step[a] * min(1.0, 2 / (length + 1e-30))


cdef void step_tag_bonuses(Terms* example, const Shortlist* shortlist, const Marks* marks, float weight) noexcept nogil:
    """A term's bonus grows if the tags that have it were right more often than was expected."""
    cdef Py_ssize_t i, at, vectors = padded(shortlist.n) // 16
    cdef float gradient
    cdef Floats errors
    cdef Term* term
    for i in range(example.n):
        term = example.terms[i]
        if term == NULL:
            continue
        errors = splat(0)
        for at in range(vectors):
            errors = add(errors, where_bits(example.holders[i * vectors + at], load(marks.errors + 16 * at)))
        gradient = example.sizes[i] * total(errors)
        term.bonus.squares += weight * gradient * gradient
        term.bonus.value += weight * gradient / sqrtf(term.bonus.squares + <float>0.03)


cdef void step_tag_corrections(
    Terms* example, const Shortlist* shortlist, const Marks* marks, float weight
) noexcept nogil:
    """Move each listed tag by its error on those of the example's terms that it has. A right tag has all by now."""
    cdef Py_ssize_t i, at, place, vectors = padded(shortlist.n) // 16
    cdef unsigned lanes, raised, lowered
    cdef float size, step, squares
    cdef Floats errors, sums = splat(0)
    cdef Term* term
    for at in range(vectors):
        errors = load(marks.errors + 16 * at)
        sums = add(sums, mul(errors, errors))
    squares = total(sums)
    for i in range(example.n):
        term, size = example.terms[i], example.sizes[i]
        if term:
            term.bonus.correction_squares += weight * squares * size * size
    for at in range(vectors):
        errors = load(marks.errors + 16 * at)
        raised, lowered = less_bits(splat(SLIGHT), errors), less_bits(errors, splat(-SLIGHT))
        for i in range(example.n if raised | lowered else 0):
            term, size = example.terms[i], example.sizes[i]
            lanes = raised | lowered & example.holders[i * vectors + at]
            step = weight * size / sqrtf(term.bonus.correction_squares + <float>0.3) if lanes else 0
            while lanes:
                place = 16 * at + lowest_bit(lanes)
                lanes &= lanes - 1
                find_present(term, shortlist.classes[place]).correction += marks.errors[place] * step
