# The pair features of an example's terms and each class on the shortlist. rerank/pair_features.pxd has the formulas.

cdef struct TermFactors:  # What is the same for every class.
    float value  # The formulas call this v.
    float decay
    float share  # The formulas call this A.
    float root_share
    float repetition  # The formulas call this R.


cdef inline TermFactors factors_of(const ExampleTerms* example, Py_ssize_t i) noexcept nogil:
    cdef const Term* term = example.terms[i]
    cdef float one = 1, decay = example.decays[i], share = one / (<float>term.totals.sum * decay + one)
    cdef float repetition = one - term.n / (<float>term.totals.examples * decay + one)
    return TermFactors(
        value=example.values[i], decay=decay, share=share, root_share=sqrtf(share), repetition=max(repetition, <float>0)
    )


cdef void sum_over_terms(ExampleTerms* example, Shortlist* shortlist, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Add one batch of terms to the sums behind the pair features, and record which classes have each term."""
    cdef TermBatch batch
    cdef PostingChunk postings[BATCH_TERMS]
    cdef TermFactors all_factors[BATCH_TERMS]
    cdef TermFactors factors
    cdef Py_ssize_t i, j, at, n_chunks = chunks_for(shortlist.n)
    cdef Floats sums, weights, value, product, root, match, zero = splat(0)
    cdef Floats dot, share, hellinger, root_share, repeated_share, repeated_match, term_weight, class_weight
    group_by_form(example.terms + first, end - first, &batch)
    for j in range(batch.n_hashed):
        prefetch_groups(batch.terms[batch.hashed[j]], shortlist.classes, shortlist.n)
    for j in range(batch.n_present):
        all_factors[j] = factors_of(example, first + batch.present[j])
    for at in range(0, shortlist.n, 16):
        fetch_batch(&batch, shortlist.classes + at, postings)
        dot = share = hellinger = root_share = repeated_share = repeated_match = term_weight = class_weight = zero
        for j in range(batch.n_present):
            i, factors = first + batch.present[j], all_factors[j]
            sums, weights = load(postings[i - first].sums), load(postings[i - first].weights)
            value = splat(factors.value)
            example.matches[i * n_chunks + at // 16] = less_bits(zero, sums)
            match = where_less(zero, sums, value, zero)
            sums = mul(sums, splat(factors.decay))
            product = mul(value, sums)
            root = mul(value, square_root(sums))
            dot = add(dot, product)
            share = add(share, mul(product, splat(factors.share)))
            hellinger = add(hellinger, root)
            root_share = add(root_share, mul(root, splat(factors.root_share)))
            repeated_share = add(repeated_share, mul(root, splat(factors.root_share * factors.repetition)))
            repeated_match = add(repeated_match, mul(match, splat(factors.repetition)))
            term_weight = add(term_weight, mul(match, splat(example.terms[i].weight.value)))
            class_weight = add(class_weight, mul(weights, splat(factors.value * factors.decay)))
        accumulate(shortlist.features[COSINE] + at, dot)
        accumulate(shortlist.features[LOG_SHARE] + at, share)
        accumulate(shortlist.features[HELLINGER] + at, hellinger)
        accumulate(shortlist.features[ROOT_SHARE] + at, root_share)
        accumulate(shortlist.features[REPEATED_SHARE] + at, repeated_share)
        accumulate(shortlist.features[REPEATED_MATCH] + at, repeated_match)
        accumulate(shortlist.features[TERM_WEIGHT] + at, term_weight)
        accumulate(shortlist.features[TERM_CLASS_WEIGHT] + at, class_weight)


cdef void term_features(ExampleTerms* example, Shortlist* shortlist) noexcept nogil:
    """Fill in `example.matches` and the pair features. The caller gives PATH_SCORE and the classes' totals."""
    cdef float** features = shortlist.features
    cdef float value_sum = 1e-20, squares = 1e-20
    cdef Floats examples, at_least_one, class_sum, class_squares, tightness, cosine, hellinger
    cdef Floats one = splat(1), tiny = splat(1e-15)
    for at in range(0, shortlist.n, 16):
        for i in range(COSINE, N_TERM_FEATURES):
            store(features[i] + at, splat(0))
    memset(example.matches, 0, chunks_for(shortlist.n) * example.n * sizeof(uint16_t))
    for i in range((example.n + BATCH_TERMS - 1) // BATCH_TERMS):
        sum_over_terms(example, shortlist, i * BATCH_TERMS, min((i + 1) * BATCH_TERMS, example.n))
    for i in range(example.n):
        value_sum += example.values[i]
        squares += example.values[i] * example.values[i]
    for at in range(0, shortlist.n, 16):
        examples = maximum(load(shortlist.examples + at), tiny)
        class_sum = load(shortlist.sums + at)
        class_squares = load(shortlist.squares + at)
        at_least_one = maximum(examples, one)
        store(features[LOG_EXAMPLES] + at, chunk_log(at_least_one))
        store(features[INVERSE_EXAMPLES] + at, divide(one, at_least_one))
        # A class with no postings gets the tightness of examples that share no term.
        tightness = minimum(divide(divide(class_squares, examples), examples), one)
        store(features[TIGHTNESS] + at, where_less(splat(0), class_sum, tightness, divide(one, at_least_one)))
        cosine = divide(load(features[COSINE] + at), add(mul(square_root(class_squares), splat(sqrtf(squares))), tiny))
        store(features[COSINE] + at, minimum(cosine, one))
        store(features[ROOT_COSINE] + at, square_root(minimum(cosine, one)))
        hellinger = divide(load(features[HELLINGER] + at), add(square_root(class_sum), tiny))
        store(features[HELLINGER] + at, minimum(hellinger, one))
        store(features[LOG_SHARE] + at, chunk_log(add(load(features[LOG_SHARE] + at), splat(tuning.SHARE_FLOOR))))
        store(features[REPEATED_MATCH] + at, mul(load(features[REPEATED_MATCH] + at), splat(1 / value_sum)))


cdef void term_coverage(const ExampleTerms* example, const Shortlist* shortlist, float* coverage) noexcept nogil:
    """After `term_features`, write for each position the sum of the squared values of the terms that its class has."""
    cdef Py_ssize_t i, chunk, n_chunks = chunks_for(shortlist.n)
    cdef Floats covered, square
    for chunk in range(n_chunks):
        covered = splat(0)
        for i in range(example.n):
            square = splat(example.values[i] * example.values[i])
            covered = add(covered, where_bits(example.matches[i * n_chunks + chunk], square))
        store(coverage + 16 * chunk, covered)
