cdef enum:
    TERMS_AT_ONCE = 16

cdef Posting ABSENT = Posting(total=0, correction=0)


cdef inline const Posting* look_up(const Term* term, int32_t owner, const Posting* absent) noexcept nogil:
    """`term_find` for a hashed term, with no branch on whether the class is there."""
    cdef unsigned found, slots = term_slots(term), group = home_group(owner, slots)
    cdef const int32_t* owners = term_owners(term)
    cdef const Posting* choices[2]
    while True:
        found = int_equal_bits(int_load(owners + group), int_splat(owner))
        if found | (owners[group + GROUP - 1] == VACANT):
            choices[0] = absent
            choices[1] = <const Posting*>(owners + slots) + group + lowest_bit(found | 0x8000)
            return choices[found != 0]
        group = next_group(group, slots)


cdef inline void locate(const Term* term, const int32_t* classes, const Posting** places) noexcept nogil:
    """Find and prefetch the postings of sixteen classes in a term that is dense or hashed."""
    cdef const Posting* stored = term_postings(term)
    cdef unsigned slots = term_slots(term)
    cdef int lane
    if is_dense(term):
        for lane in range(16):
            places[lane] = stored + classes[lane] if <unsigned>classes[lane] < slots else &ABSENT
            prefetch(places[lane])
    else:
        for lane in range(16):
            places[lane] = look_up(term, classes[lane], &ABSENT)
            prefetch(places[lane])


cdef inline void prefetch_owners(const Term* term, const int32_t* classes, Py_ssize_t n) noexcept nogil:
    """Cache misses are most of the reranker's time, so this asks for no line that will not be read."""
    cdef Py_ssize_t i
    cdef unsigned slots = term_slots(term)
    if is_dense(term):
        return
    if slots <= GROUP * n:
        prefetch_bytes(term_owners(term), 12 * slots if slots <= GROUP else 4 * slots)
    else:
        for i in range(n):
            prefetch(term_owners(term) + home_group(classes[i], slots))


cdef inline bint is_listed(const Term* term) noexcept nogil:
    return term_slots(term) <= GROUP and not is_dense(term)


cdef struct TermFactors:
    float size
    float kept
    float share
    float root_share
    float repetition


cdef inline TermFactors factors_of(const Terms* example, Py_ssize_t i) noexcept nogil:
    cdef const Term* term = example.terms[i]
    cdef float one = 1, kept = example.kept[i], share = one / (<float>term.totals.total * kept + one)
    cdef float repetition = one - term.n / (<float>term.totals.examples * kept + one)
    return TermFactors(
        size=example.sizes[i], kept=kept, share=share, root_share=sqrtf(share), repetition=max(repetition, <float>0)
    )


cdef void sum_over_terms(Terms* example, Shortlist* shortlist, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Add a few terms to the sums behind the joint features. All their look-ups start before any is used."""
    cdef Posting fetched[TERMS_AT_ONCE][16]
    cdef const Posting* places[TERMS_AT_ONCE][16]
    cdef int lane
    cdef TermFactors factors[TERMS_AT_ONCE]
    cdef TermFactors own
    cdef Py_ssize_t i, at, vectors = padded(shortlist.n) // 16
    cdef unsigned j
    cdef const Term* term
    cdef const Posting* stored
    cdef Ints classes, owner
    cdef Floats totals, corrections, size, product, root, match, zero = splat(0)
    cdef Floats dot, share, hellinger, root_share, repeated_share, repeated_match, bonus, correction
    for i in range(first, end):
        if example.terms[i]:
            prefetch_owners(example.terms[i], shortlist.classes, shortlist.n)
            factors[i - first] = factors_of(example, i)
    for at in range(0, shortlist.n, 16):
        for i in range(first, end):
            if example.terms[i] and not is_listed(example.terms[i]):
                locate(example.terms[i], shortlist.classes + at, places[i - first])
        for i in range(first, end):
            if example.terms[i] and not is_listed(example.terms[i]):
                for lane in range(16):
                    fetched[i - first][lane] = places[i - first][lane][0]
        classes = int_load(shortlist.classes + at)
        dot = share = hellinger = root_share = repeated_share = repeated_match = bonus = correction = zero
        for i in range(first, end):
            term = example.terms[i]
            if term == NULL:
                example.holders[i * vectors + at // 16] = 0
                continue
            if is_listed(term):
                totals = corrections = zero
                stored = term_postings(term)
                for j in range(term.n):
                    owner = int_splat(term_owners(term)[j])
                    totals = where_equal(classes, owner, splat(stored[j].total), totals)
                    corrections = where_equal(classes, owner, splat(stored[j].correction), corrections)
            else:
                totals = load_alternate(<const float*>fetched[i - first], 0)
                corrections = load_alternate(<const float*>fetched[i - first], 1)
            own = factors[i - first]
            size = splat(own.size)
            example.holders[i * vectors + at // 16] = less_bits(zero, totals)
            match = where_less(zero, totals, size, zero)
            totals = mul(totals, splat(own.kept))
            product = mul(size, totals)
            root = mul(size, square_root(totals))
            dot = add(dot, product)
            share = add(share, mul(product, splat(own.share)))
            hellinger = add(hellinger, root)
            root_share = add(root_share, mul(root, splat(own.root_share)))
            repeated_share = add(repeated_share, mul(root, splat(own.root_share * own.repetition)))
            repeated_match = add(repeated_match, mul(match, splat(own.repetition)))
            bonus = add(bonus, mul(match, splat(term.bonus.value)))
            correction = add(correction, mul(corrections, splat(own.size * own.kept)))
        accumulate(shortlist.joint[COSINE] + at, dot)
        accumulate(shortlist.joint[LOG_SHARE] + at, share)
        accumulate(shortlist.joint[HELLINGER] + at, hellinger)
        accumulate(shortlist.joint[ROOT_SHARE] + at, root_share)
        accumulate(shortlist.joint[REPEATED_SHARE] + at, repeated_share)
        accumulate(shortlist.joint[REPEATED_MATCH] + at, repeated_match)
        accumulate(shortlist.joint[BONUS] + at, bonus)
        accumulate(shortlist.joint[CORRECTION] + at, correction)


cdef void joint_features(Terms* example, Shortlist* shortlist) noexcept nogil:
    """The caller gives PATH_SCORE and the classes' totals."""
    cdef float** joint = shortlist.joint
    cdef Py_ssize_t i, at
    cdef float length = 1e-20, squares = 1e-20
    cdef Floats examples, counted, class_total, class_squares, cosine, one = splat(1), tiny = splat(1e-15)
    for at in range(0, shortlist.n, 16):
        for i in range(COSINE, N_JOINT):
            store(joint[i] + at, splat(0))
    for i in range((example.n + TERMS_AT_ONCE - 1) // TERMS_AT_ONCE):
        sum_over_terms(example, shortlist, i * TERMS_AT_ONCE, min((i + 1) * TERMS_AT_ONCE, example.n))
    for i in range(example.n):
        length += example.sizes[i]
        squares += example.sizes[i] * example.sizes[i]
    for at in range(0, shortlist.n, 16):
        examples = maximum(load(shortlist.examples + at), tiny)
        class_total = load(shortlist.totals + at)
        class_squares = load(shortlist.squares + at)
        counted = maximum(examples, one)
        store(joint[LOG_EXAMPLES] + at, lanes_log(counted))
        store(joint[INVERSE_EXAMPLES] + at, divide(one, counted))
        store(joint[TIGHTNESS] + at, where_less(
            splat(0), class_total, minimum(divide(divide(class_squares, examples), examples), one), divide(one, counted)
        ))
        cosine = divide(load(joint[COSINE] + at), add(mul(square_root(class_squares), splat(sqrtf(squares))), tiny))
        store(joint[COSINE] + at, minimum(cosine, one))
        store(joint[ROOT_COSINE] + at, square_root(minimum(cosine, one)))
        store(joint[HELLINGER] + at, minimum(
            divide(load(joint[HELLINGER] + at), add(square_root(class_total), tiny)), one
        ))
        store(joint[LOG_SHARE] + at, lanes_log(add(load(joint[LOG_SHARE] + at), splat(0.005))))
        store(joint[REPEATED_MATCH] + at, mul(load(joint[REPEATED_MATCH] + at), splat(1 / length)))
