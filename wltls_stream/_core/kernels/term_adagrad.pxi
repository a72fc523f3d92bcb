# What the terms learn from the reranker's errors, by AdaGrad. A term's own weight counts for every class that has the
# term. A posting's weight counts for one class, and all the postings of a term share one AdaGrad sum.

cdef enum:
    STEPPED_AT_ONCE = 128  # Terms.


cdef inline float sum_where_matched(
    const ExampleTerms* example, Py_ssize_t i, Py_ssize_t n_chunks, const float* values
) noexcept nogil:
    """Add up the values at the positions of the shortlist whose classes have term i."""
    cdef Floats sums = splat(0)
    for chunk in range(n_chunks):
        sums = add(sums, where_bits(example.matches[i * n_chunks + chunk], load(values + 16 * chunk)))
    return total(sums)


cdef inline void step_term_weight(TermWeight* weight, float gradient, float lr) noexcept nogil:
    weight.squares += lr * gradient * gradient
    weight.value += lr * gradient / sqrtf(weight.squares + tuning.TERM_WEIGHT_DAMPING)


cdef inline float posting_step(const Term* term, float value, float lr) noexcept nogil:
    """Return how far the weights of a term's postings move for each unit of error."""
    return lr * value / sqrtf(term.weight.posting_squares + tuning.TERM_CLASS_WEIGHT_DAMPING)


cdef void softmax_step_term_weights(
    ExampleTerms* example, const Shortlist* shortlist, Py_ssize_t right, float lr
) noexcept nogil:
    """Move each term's weight by whether the right class had the term, less the predicted probability of that."""
    cdef Py_ssize_t i, n_chunks = chunks_for(shortlist.n)
    cdef float gradient, matched, to_probability = 1 / shortlist.normaliser
    for i in range(example.n):
        matched = sum_where_matched(example, i, n_chunks, shortlist.probs)
        gradient = example.values[i] * (has_term(example, i, n_chunks, right) - matched * to_probability)
        step_term_weight(&example.terms[i].weight, gradient, lr)


cdef void softmax_step_postings(
    ExampleTerms* example, const Shortlist* shortlist, Py_ssize_t right, float lr
) noexcept nogil:
    """Raise the right class's postings, which `add_to_postings` has found, and lower those of its likeliest rivals."""
    cdef Py_ssize_t positions[N_CORRECTED_RIVALS + 1]  # The right class comes first, and then the rivals.
    cdef float errors[N_CORRECTED_RIVALS + 1]
    cdef float steps[STEPPED_AT_ONCE]
    cdef uint8_t matched[STEPPED_AT_ONCE]
    cdef Py_ssize_t i, j, batch, first, n_terms, n_matched, n_chunks = chunks_for(shortlist.n)
    cdef Py_ssize_t n_classes = min(N_CORRECTED_RIVALS + 1, shortlist.n)
    cdef float value, squares = 0, to_probability = 1 / shortlist.normaliser
    cdef float* unchosen = shortlist.scratch  # The probabilities, with -1 for the classes that have been chosen.
    cdef Term* term
    for j in range(n_chunks):
        store(unchosen + 16 * j, load(shortlist.probs + 16 * j))
    for j in range(n_classes):
        positions[j] = most_probable(unchosen, n_chunks) if j else right
        errors[j] = (j == 0) - unchosen[positions[j]] * to_probability
        squares += errors[j] * errors[j]
        unchosen[positions[j]] = -1
    for batch in range((example.n + STEPPED_AT_ONCE - 1) // STEPPED_AT_ONCE):
        first = batch * STEPPED_AT_ONCE
        n_terms = min(example.n - first, <Py_ssize_t>STEPPED_AT_ONCE)
        for i in range(n_terms):
            term, value = example.terms[first + i], example.values[first + i]
            term.weight.posting_squares += lr * squares * value * value
            steps[i] = posting_step(term, value, lr)
            example.updated[first + i].weight += errors[0] * steps[i]
        for j in range(1, n_classes):
            n_matched = 0
            for i in range(n_terms):  # Listing the rival's terms first avoids a branch that cannot be predicted.
                matched[n_matched] = i
                n_matched += has_term(example, first + i, n_chunks, positions[j])
            for i in range(n_matched):
                term = example.terms[first + matched[i]]
                find_present(term, shortlist.classes[positions[j]]).weight += errors[j] * steps[matched[i]]


cdef void sigmoid_step_term_weights(
    ExampleTerms* example, const Shortlist* shortlist, const Residuals* residuals, float lr
) noexcept nogil:
    """Move each term's weight by the summed errors of the listed tags that have the term."""
    cdef Py_ssize_t i, n_chunks = chunks_for(shortlist.n)
    cdef float gradient
    for i in range(example.n):
        if example.terms[i]:
            gradient = example.values[i] * sum_where_matched(example, i, n_chunks, residuals.errors)
            step_term_weight(&example.terms[i].weight, gradient, lr)


cdef void sigmoid_step_postings(
    ExampleTerms* example, const Shortlist* shortlist, const Residuals* residuals, float lr
) noexcept nogil:
    """Move each listed tag's postings for the example's terms by its error. A right tag must have them all by now."""
    cdef Py_ssize_t i, chunk, position, n_chunks = chunks_for(shortlist.n)
    cdef unsigned lanes, raised, lowered
    cdef float value, step, squares
    cdef Floats errors, sums = splat(0)
    cdef Term* term
    for chunk in range(n_chunks):
        errors = load(residuals.errors + 16 * chunk)
        sums = add(sums, mul(errors, errors))
    squares = total(sums)
    for i in range(example.n):
        term, value = example.terms[i], example.values[i]
        if term:
            term.weight.posting_squares += lr * squares * value * value
    for chunk in range(n_chunks):
        errors = load(residuals.errors + 16 * chunk)
        raised = less_bits(splat(tuning.MIN_TAG_ERROR), errors)
        lowered = less_bits(errors, splat(-tuning.MIN_TAG_ERROR))
        if not (raised | lowered):
            continue
        for i in range(example.n):
            term = example.terms[i]
            lanes = raised | (lowered & example.matches[i * n_chunks + chunk])
            step = posting_step(term, example.values[i], lr) if lanes else 0
            while lanes:
                position = 16 * chunk + lowest_bit(lanes)
                lanes &= lanes - 1
                find_present(term, shortlist.classes[position]).weight += residuals.errors[position] * step
