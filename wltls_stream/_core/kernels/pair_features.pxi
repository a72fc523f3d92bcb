# The pair features of an example's terms and each listed class. rerank/pair_features.pxd has the formulas.
#
# A rare term has few postings, so all are read, and those of listed classes are summed. A common term is looked up
# only for the classes that are scored by all terms.

cdef extern from *:
    """
    /* Add one posting to a class's eight sums. Written as a loop, this would pass the parts through memory. */
    static inline void add_posting(float *sums, const float *factors, float y, float root, float weight) {
        typedef float four __attribute__((vector_size(16), aligned(4), may_alias));
        ((four *)sums)[0] += ((const four *)factors)[0] * (four){y, y, root, root};
        ((four *)sums)[1] += ((const four *)factors)[1] * (four){root, 1, 1, weight};
    }
    """
    void add_posting(float* sums, const float* factors, float y, float root, float weight) nogil

cdef enum:
    PREFETCHED_CLASSES = 2


cdef void find_factors(ExampleTerms* terms) noexcept nogil:
    """Write what each term contributes to each sum, apart from the class's own posting, and list the postings."""
    cdef float** factors = terms.factors
    cdef Floats value, decay, inverse, rooted, repetition, count, divisor, zero = splat(0), one = splat(1)
    for i in range(0, terms.n, 16):
        value, decay, count = load(terms.values + i), load(terms.decays + i), load(terms.counts + i)
        value = maximum(value, negate(value))
        inverse = divide(one, add(load(terms.sums + i), one))
        repetition = maximum(sub(one, divide(load(terms.sizes + i), add(load(terms.labels + i), one))), zero)
        rooted = mul(value, square_root(mul(inverse, decay)))
        store(factors[DOT_SUM] + i, mul(value, decay))
        store(factors[SHARE_SUM] + i, mul(mul(value, decay), inverse))
        store(factors[ROOT_SUM] + i, mul(value, square_root(decay)) if terms.has_stale_term else value)
        store(factors[ROOT_SHARE_SUM] + i, rooted)
        store(factors[REPEATED_SHARE_SUM] + i, mul(rooted, repetition))
        store(factors[REPEATED_MATCH_SUM] + i, mul(value, repetition))
        store(factors[TERM_WEIGHT_SUM] + i, mul(value, load(terms.weights + i)))
        store(factors[TERM_CLASS_WEIGHT_SUM] + i, mul(value, decay))
        if terms.is_for_tags:
            divisor = chunk_exp(mul(chunk_log(add(count, splat(tuning.ASSOCIATION_PRIOR_COUNT))), splat(2. / 3)), False)
        else:
            divisor = add(count, splat(tuning.ESTIMATE_PRIOR_COUNT))
        store(terms.certainties + i, divide(mul(count, decay), multiply_add(divisor, load(terms.sums + i), 1e-9)))
    cdef float* rare_factors = terms.rare_factors
    for i in range(terms.n_common, terms.n):
        for k in range(N_TERM_SUMS):
            rare_factors[N_TERM_SUMS * i + k] = factors[k][i]
    list_postings(terms)


cdef inline void keep_listed_postings(ExampleTerms* terms, const Shortlist* shortlist) noexcept nogil:
    """Keep the rare postings of the listed classes, and replace their class ids with positions."""
    cdef RarePosting* rare = terms.rare
    cdef uint32_t* positions = terms.positions
    cdef const int32_t* classes = shortlist.classes
    cdef Py_ssize_t n = 0, n_hits = 0, position
    cdef RarePosting posting
    for i in range(shortlist.n):
        positions[classes[i] & (VOTE_SLOTS - 1)] = i + 1
    for i in range(terms.n_rare_postings):
        posting = rare[i]
        rare[n] = posting
        n += positions[posting.owner & (VOTE_SLOTS - 1)] != 0
    for i in range(n):
        position = positions[rare[i].owner & (VOTE_SLOTS - 1)] - 1
        if classes[position] != rare[i].owner:  # Two class ids have the same low bits.
            position = position_of(shortlist, rare[i].owner)
        rare[n_hits] = RarePosting(value=rare[i].value, owner=position, term=rare[i].term)
        n_hits += (position >= 0) & (rare[i].value[0] != 0)
    for i in range(shortlist.n):
        positions[classes[i] & (VOTE_SLOTS - 1)] = 0
    terms.n_hits, terms.located_class = n_hits, NO_CLASS


cdef void sum_rare_terms(ExampleTerms* terms, const Shortlist* shortlist) noexcept nogil:
    """Write `rare_sums` and `best_rare_estimates`. The postings must be listed again before another shortlist."""
    cdef float* best = terms.best_rare_estimates
    cdef float* all_sums = terms.rare_sums
    cdef const float* all_factors = terms.rare_factors
    cdef const float* certainties = terms.certainties
    cdef RarePosting hit
    cdef float y, weight
    prefetch_common(terms, shortlist.classes[0])  # The trellis's best class is nearly always a finalist.
    keep_listed_postings(terms, shortlist)
    memset(all_sums, 0, N_TERM_SUMS * sizeof(float) * shortlist.n)
    memset(best, 0, sizeof(float) * shortlist.n)
    for i in range(terms.n_hits):
        hit = terms.rare[i]
        y, weight = sum_in(hit.value[0]), weight_in(hit.value[0])
        add_posting(all_sums + N_TERM_SUMS * hit.owner, all_factors + N_TERM_SUMS * hit.term, y, sqrtf(y), weight)
        best[hit.owner] = max(best[hit.owner], y * certainties[hit.term])


cdef inline float add_common_terms(
    const ExampleTerms* terms, int32_t class_id, uint16_t* matches, float* sums
) noexcept nogil:
    """Add the common terms to a class's sums, note which it has, and return their best estimate of the class."""
    cdef Floats parts[N_TERM_SUMS]
    cdef Floats y, root, zero = splat(0), best = zero
    cdef Ints values
    cdef unsigned present
    gather_common(terms, class_id)
    for k in range(N_TERM_SUMS):
        parts[k] = zero
    for i in range(0, terms.n_common, 16):
        values = int_load(<int32_t*>terms.gathered + i)
        y = as_floats(int_and(values, int_splat(-0x10000)))
        root, present = square_root(y), less_bits(zero, y)
        matches[i >> 4] = present
        for k in range(DOT_SUM, ROOT_SUM):
            parts[k] = add(parts[k], mul(load(terms.factors[k] + i), y))
        for k in range(ROOT_SUM, REPEATED_MATCH_SUM):
            parts[k] = add(parts[k], mul(load(terms.factors[k] + i), root))
        for k in range(REPEATED_MATCH_SUM, TERM_CLASS_WEIGHT_SUM):
            parts[k] = add(parts[k], where_less(zero, y, load(terms.factors[k] + i), zero))
        parts[TERM_CLASS_WEIGHT_SUM] = add(
            parts[TERM_CLASS_WEIGHT_SUM],
            mul(load(terms.factors[TERM_CLASS_WEIGHT_SUM] + i), as_floats(shift_left(values, 16))),
        )
        best = minimum(best, negate(mul(y, load(terms.certainties + i))))
    for k in range(N_TERM_SUMS):
        sums[k] += total(parts[k])
    return -least(best)


cdef inline void finish_features(const ExampleTerms* terms, Shortlist* scored) noexcept nogil:
    """Turn the sums, which lie in their features' arrays, into the features."""
    cdef float** features = scored.features
    cdef Floats examples, counted, class_sum, class_squares, norms, cosine, value
    cdef Floats zero = splat(0), one = splat(1), tiny = splat(1e-15), sizes = zero, squares = zero
    cdef Floats max_estimate = splat(1e15) if terms.is_for_tags else one
    for i in range(0, terms.n, 16):
        value = load(terms.values + i)
        sizes, squares = add(sizes, maximum(value, negate(value))), add(squares, mul(value, value))
    cdef float inverse_size = <float>1 / (total(sizes) + <float>1e-20), norm = sqrtf(total(squares) + <float>1e-20)
    for i in range(0, scored.n, 16):
        examples = maximum(load(scored.examples + i), tiny)
        class_sum, class_squares, counted = load(scored.sums + i), load(scored.squares + i), maximum(examples, one)
        norms = divide(one, add(mul(square_root(class_squares), splat(norm)), tiny))
        cosine = minimum(mul(load(features[COSINE] + i), norms), one)
        store(features[LOG_EXAMPLES] + i, chunk_log(counted))
        store(features[INVERSE_EXAMPLES] + i, divide(one, counted))
        value = minimum(divide(divide(class_squares, examples), examples), one)
        store(features[TIGHTNESS] + i, where_less(zero, class_sum, value, divide(one, counted)))
        store(features[COSINE] + i, cosine)
        store(features[ROOT_COSINE] + i, square_root(cosine))
        value = divide(load(features[HELLINGER] + i), add(square_root(class_sum), tiny))
        store(features[HELLINGER] + i, minimum(value, one))
        store(features[LOG_SHARE] + i, chunk_log(add(load(features[LOG_SHARE] + i), splat(tuning.SHARE_FLOOR))))
        store(features[REPEATED_MATCH] + i, mul(load(features[REPEATED_MATCH] + i), splat(inverse_size)))
        store(features[BEST_ESTIMATE] + i, minimum(load(features[BEST_ESTIMATE] + i), max_estimate))


cdef void term_features(ExampleTerms* terms, Shortlist* scored, const int32_t* positions) noexcept nogil:
    """Write the pair features of some listed classes, by all terms unless the ranker is BY_RARE_TERMS.

    `positions` has each one's position on the shortlist, or is NULL for all of it. The caller gives PATH_SCORE and the
    classes' totals, and has called `sum_rare_terms`.
    """
    cdef float** features = scored.features
    cdef bint looks_up = scored.kind != BY_RARE_TERMS and terms.n_common > 0
    cdef Py_ssize_t position, n = scored.n, n_chunks = chunks_for(terms.n_common)
    cdef float sums[N_TERM_SUMS]
    cdef float best
    for k in range(COSINE, N_TERM_FEATURES):
        store(features[k] + padded(n) - 16, splat(0))
    if looks_up:
        int_store(<int32_t*>terms.gathered + 16 * (n_chunks - 1), int_splat(0))
        for j in range(min(n, PREFETCHED_CLASSES)):
            prefetch_common(terms, scored.classes[j])
    for j in range(n):
        position = positions[j] if positions else j
        memcpy(sums, terms.rare_sums + N_TERM_SUMS * position, sizeof(sums))
        best = terms.best_rare_estimates[position]
        if looks_up:
            if j + PREFETCHED_CLASSES < n:
                prefetch_common(terms, scored.classes[j + PREFETCHED_CLASSES])
            best = max(best, add_common_terms(terms, scored.classes[j], terms.matches + j * n_chunks, sums))
        features[COSINE][j], features[LOG_SHARE][j] = sums[DOT_SUM], sums[SHARE_SUM]
        features[HELLINGER][j], features[ROOT_SHARE][j] = sums[ROOT_SUM], sums[ROOT_SHARE_SUM]
        features[REPEATED_SHARE][j], features[REPEATED_MATCH][j] = sums[REPEATED_SHARE_SUM], sums[REPEATED_MATCH_SUM]
        features[TERM_WEIGHT][j], features[TERM_CLASS_WEIGHT][j] = sums[TERM_WEIGHT_SUM], sums[TERM_CLASS_WEIGHT_SUM]
        features[BEST_ESTIMATE][j] = best
    finish_features(terms, scored)
