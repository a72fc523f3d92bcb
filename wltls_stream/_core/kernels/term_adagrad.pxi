# What terms learn from the reranker's mistakes. Both steps are AdaGrad's, with one rate for each term.

cdef inline void find_term_gradients(
    ExampleTerms* terms, const Shortlist* scored, const int32_t* positions, const float* errors, float* gradients
) noexcept nogil:
    """Write, for each term, the sum of the errors of the classes that have it."""
    cdef Py_ssize_t n_chunks = chunks_for(terms.n_common)
    cdef Floats gradient
    memset(gradients, 0, sizeof(float) * padded(terms.n))
    for chunk in range(n_chunks):
        gradient = splat(0)
        for j in range(scored.n):
            error = splat(errors[positions[j] if positions else j])
            gradient = add(gradient, where_bits(terms.matches[j * n_chunks + chunk], error))
        store(gradients + 16 * chunk, gradient)
    for i in range(terms.n_hits):
        gradients[terms.rare[i].term] += errors[terms.rare[i].owner]


cdef inline void step_posting(uint32_t* value, float step) noexcept nogil:
    value[0] = pack_value(sum_in(value[0]), weight_in(value[0]) + step, 0)


cdef inline void lower_postings(
    ExampleTerms* terms, const Shortlist* scored, const int32_t* positions, const float* lowered
) noexcept nogil:
    cdef const CommonPostings* common = terms.common
    cdef const RarePosting* hits = terms.rare
    cdef const float* steps = terms.steps
    cdef uint32_t* value
    cdef int32_t class_id
    cdef float error
    for i in range(terms.n_hits):  # A step of 0 leaves a posting as it is, and is cheaper than a branch.
        step_posting(hits[i].value, lowered[hits[i].owner] * steps[hits[i].term])
    for j in range(scored.n):
        class_id, error = scored.classes[j], lowered[positions[j] if positions else j]
        if error == 0:
            continue
        for k in range(terms.n_common):
            if k >= terms.n_dense:
                value = probe_buckets(<Bucket*>common[k].start, common[k].size, class_id)
            elif <uint32_t>class_id < common[k].size:
                value = <uint32_t*>common[k].start + class_id
            else:
                continue
            stepped = pack_value(sum_in(value[0]), weight_in(value[0]) + error * steps[common[k].term], 0)
            value[0] = stepped & -<uint32_t>(value[0] != 0)  # An absent posting stays absent.


cdef void step_terms(
    ExampleTerms* terms, const Shortlist* scored, const int32_t* positions, const TermErrors* errors
) noexcept nogil:
    """Step the terms' weights, lower the wrong classes' postings, and leave `terms.steps` for the right classes.

    A term's weight grows if the classes that have it were right more often than was expected. `scored` and `positions`
    are as they were for `term_features`.
    """
    cdef Floats value, gradient, squares, term_lr = splat(errors.term_lr), term_class_lr = splat(errors.term_class_lr)
    find_term_gradients(terms, scored, positions, errors.errors, terms.steps)
    for i in range(0, terms.n, 16):
        value = load(terms.values + i)
        value = maximum(value, negate(value))
        gradient = mul(load(terms.steps + i), value)
        squares = add(load(terms.weight_squares + i), mul(mul(term_lr, gradient), gradient))
        store(terms.weight_squares + i, squares)
        squares = add(squares, splat(tuning.TERM_WEIGHT_DAMPING))
        accumulate(terms.weights + i, divide(mul(term_lr, gradient), square_root(squares)))
        squares = mul(mul(mul(term_class_lr, splat(errors.squared_error)), value), value)
        squares = add(load(terms.posting_squares + i), squares)
        store(terms.posting_squares + i, squares)
        squares = add(squares, splat(tuning.TERM_CLASS_WEIGHT_DAMPING))
        store(terms.steps + i, divide(mul(term_class_lr, value), square_root(squares)))
    if not errors.term_class_lr:
        return
    # A stale term's postings are yet to be multiplied by its decay, which must not shrink this example's step.
    for i in range(terms.n if terms.has_stale_term else 0):
        terms.steps[i] /= terms.decays[i]
    lower_postings(terms, scored, positions, errors.lowered)
    for i in range(terms.n if terms.has_stale_term else 0):
        terms.steps[i] *= terms.decays[i]
