cdef enum:
    TERMS_AT_ONCE = 16

cdef Posting ABSENT = Posting(total=0, correction=0)


cdef inline const Posting* look_among(
    const int32_t* owners, unsigned slots, int32_t owner, const Posting* absent
) noexcept nogil:
    cdef unsigned found, group = home_group(owner, slots)
    cdef const Posting* choices[2]
    while True:
        found = int_equal_bits(int_load(owners + group), int_splat(owner))
        if found | (owners[group + GROUP - 1] == VACANT):
            choices[0] = absent
            choices[1] = <const Posting*>(owners + slots) + group + lowest_bit(found | 0x8000)
            return choices[found != 0]
        group = next_group(group, slots)


cdef inline const Posting* look_up(const Term* term, int32_t owner, const Posting* absent) noexcept nogil:
    """`term_find` for a hashed term, with no branch on whether the class is there."""
    return look_among(term_owners(term), term_slots(term), owner, absent)


cdef struct Fetched:  # One term's postings for sixteen classes.
    float totals[16]
    float corrections[16]


cdef inline void unzip(const Posting* postings, Fetched* fetched) noexcept nogil:
    cdef Floats totals = load_alternate(<const float*>postings, 0)
    store(fetched.corrections, load_alternate(<const float*>postings, 1))
    store(fetched.totals, totals)


cdef inline void fetch_listed(const Term* term, Ints classes, Fetched* fetched) noexcept nogil:
    cdef const int32_t* owners = <const int32_t*>(term + 1)
    cdef const Posting* stored = <const Posting*>(owners + term_slots(term))
    cdef Floats totals = splat(0), corrections = totals, zero = totals
    cdef Ints owner
    cdef unsigned j
    for j in range(term.n):
        owner = int_splat(owners[j])
        totals = add(totals, where_equal(classes, owner, splat(stored[j].total), zero))
        corrections = add(corrections, where_equal(classes, owner, splat(stored[j].correction), zero))
    store(fetched.totals, totals)
    store(fetched.corrections, corrections)


cdef inline void fetch_dense(const Term* term, const int32_t* classes, int32_t highest, Posting* to) noexcept nogil:
    cdef const Posting* stored = term_postings(term)
    cdef unsigned slots = term_slots(term)
    cdef int lane
    if <unsigned>highest < slots:
        for lane in range(16):
            to[lane] = stored[classes[lane]]
    else:
        for lane in range(16):
            to[lane] = stored[classes[lane]] if <unsigned>classes[lane] < slots else ABSENT


cdef inline void locate_hashed(const Term* term, const int32_t* classes, const Posting** places) noexcept nogil:
    cdef const int32_t* owners = term_owners(term)
    cdef unsigned slots = term_slots(term)
    cdef int lane
    for lane in range(16):
        places[lane] = look_among(owners, slots, classes[lane], &ABSENT)
        prefetch(places[lane])


cdef inline void prefetch_owners(const Term* term, const int32_t* classes, Py_ssize_t n) noexcept nogil:
    """Cache misses are most of the reranker's time, so this asks for no line that will not be read."""
    cdef Py_ssize_t i
    cdef unsigned slots = term_slots(term)
    if slots <= GROUP * n:
        prefetch_bytes(term_owners(term), 4 * slots)
    else:
        for i in range(n):
            prefetch(term_owners(term) + home_group(classes[i], slots))


cdef inline bint is_listed(const Term* term) noexcept nogil:
    return (term_slots(term) <= GROUP) & (not is_dense(term))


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


cdef struct Batch:  # A few terms by their forms, so that no loop over them has a branch to mispredict.
    Term** terms
    int n_present, n_listed, n_hashed, n_dense
    uint8_t present[TERMS_AT_ONCE]
    uint8_t listed[TERMS_AT_ONCE]
    uint8_t hashed[TERMS_AT_ONCE]
    uint8_t dense[TERMS_AT_ONCE]


cdef inline void sort_by_form(Term** terms, int n, Batch* batch) noexcept nogil:
    cdef int i, j, n_present = 0, n_listed = 0, n_dense = 0
    for i in range(n):
        batch.present[n_present] = i
        n_present += terms[i] != NULL
    for j in range(n_present):
        i = batch.present[j]
        batch.listed[n_listed] = batch.dense[n_dense] = batch.hashed[j - n_listed - n_dense] = i
        n_listed += is_listed(terms[i])
        n_dense += is_dense(terms[i])
    batch.terms, batch.n_present, batch.n_listed, batch.n_dense = terms, n_present, n_listed, n_dense
    batch.n_hashed = n_present - n_listed - n_dense


cdef void fetch_batch(const Batch* batch, const int32_t* classes, Fetched* fetched) noexcept nogil:
    """All the look-ups start before any is used."""
    cdef const Posting* places[TERMS_AT_ONCE][16]
    cdef Posting postings[TERMS_AT_ONCE][16]
    cdef int j, lane
    cdef int32_t highest = -int_least(int_sub(int_splat(0), int_load(classes)))
    for j in range(batch.n_dense):
        fetch_dense(batch.terms[batch.dense[j]], classes, highest, postings[batch.dense[j]])
    for j in range(batch.n_hashed):
        locate_hashed(batch.terms[batch.hashed[j]], classes, places[j])
    for j in range(batch.n_listed):
        fetch_listed(batch.terms[batch.listed[j]], int_load(classes), fetched + batch.listed[j])
    for j in range(batch.n_hashed):
        for lane in range(16):
            postings[batch.hashed[j]][lane] = places[j][lane][0]
    for j in range(batch.n_dense):
        unzip(postings[batch.dense[j]], fetched + batch.dense[j])
    for j in range(batch.n_hashed):
        unzip(postings[batch.hashed[j]], fetched + batch.hashed[j])


cdef void sum_over_terms(Terms* example, Shortlist* shortlist, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Add a few terms to the sums behind the joint features."""
    cdef Batch batch
    cdef Fetched fetched[TERMS_AT_ONCE]
    cdef TermFactors factors[TERMS_AT_ONCE]
    cdef TermFactors own
    cdef Py_ssize_t i, j, at, vectors = padded(shortlist.n) // 16
    cdef Floats totals, corrections, size, product, root, match, zero = splat(0)
    cdef Floats dot, share, hellinger, root_share, repeated_share, repeated_match, bonus, correction
    sort_by_form(example.terms + first, end - first, &batch)
    for j in range(batch.n_hashed):
        prefetch_owners(batch.terms[batch.hashed[j]], shortlist.classes, shortlist.n)
    for j in range(batch.n_present):
        factors[j] = factors_of(example, first + batch.present[j])
    for at in range(0, shortlist.n, 16):
        fetch_batch(&batch, shortlist.classes + at, fetched)
        dot = share = hellinger = root_share = repeated_share = repeated_match = bonus = correction = zero
        for j in range(batch.n_present):
            i, own = first + batch.present[j], factors[j]
            totals, corrections = load(fetched[i - first].totals), load(fetched[i - first].corrections)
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
            bonus = add(bonus, mul(match, splat(example.terms[i].bonus.value)))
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
    memset(example.holders, 0, padded(shortlist.n) // 8 * example.n)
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
