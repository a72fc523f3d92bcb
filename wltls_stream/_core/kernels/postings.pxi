# Finds classes' postings in the terms of the inverted index, and adds an example to them. A term's postings are listed,
# hashed or dense, as rerank/inverted_index.pxd describes. Cache misses and mispredicted branches are the main costs.

cdef enum:
    BATCH_TERMS = 16

cdef Posting ABSENT = Posting(sum=0, weight=0)

cdef struct PostingChunk:  # One term's postings for sixteen classes, with zeros where a class lacks the term.
    float sums[16]
    float weights[16]

cdef struct TermBatch:  # The indices of a few terms, grouped by form so that no loop has to branch on the form.
    Term** terms
    int n_present, n_listed, n_hashed, n_dense
    uint8_t present[BATCH_TERMS]
    uint8_t listed[BATCH_TERMS]
    uint8_t hashed[BATCH_TERMS]
    uint8_t dense[BATCH_TERMS]


cdef inline bint is_listed(const Term* term) noexcept nogil:
    return (term_slots(term) <= GROUP) & (not is_dense(term))


cdef inline const Posting* probe_groups(
    const int32_t* stored_classes, unsigned slots, int32_t class_id, const Posting* absent
) noexcept nogil:
    """Return the class's posting in a hashed term, or `absent`, without a branch on which it is."""
    cdef unsigned found, group = home_group(class_id, slots)
    cdef const Posting* choices[2]
    while True:
        found = int_equal_bits(int_load(stored_classes + group), int_splat(class_id))
        if found | (stored_classes[group + GROUP - 1] == VACANT):
            choices[0] = absent
            choices[1] = <const Posting*>(stored_classes + slots) + group + lowest_bit(found | LAST_LANE)
            return choices[found != 0]
        group = next_group(group, slots)


cdef inline Posting* find_hashed(const Term* term, int32_t class_id) noexcept nogil:
    return <Posting*>probe_groups(term_classes(term), term_slots(term), class_id, NULL)


cdef inline Posting* find_present(const Term* term, int32_t class_id) noexcept nogil:
    """Return the posting of a class that is known to have the term."""
    if is_dense(term):
        return term_postings(term) + class_id
    if term_slots(term) > GROUP:
        return find_hashed(term, class_id)
    cdef unsigned i, found = 0
    for i in range(term.n):
        found = i if term_classes(term)[i] == class_id else found
    return term_postings(term) + found


cdef inline void split_postings(const Posting* postings, PostingChunk* chunk) noexcept nogil:
    cdef Floats sums = load_alternate(<const float*>postings, 0)
    store(chunk.weights, load_alternate(<const float*>postings, 1))
    store(chunk.sums, sums)


cdef inline void fetch_listed(const Term* term, Ints classes, PostingChunk* chunk) noexcept nogil:
    cdef const int32_t* stored_classes = <const int32_t*>(term + 1)
    cdef const Posting* stored = <const Posting*>(stored_classes + term_slots(term))
    cdef Floats sums = splat(0), weights = sums, zero = sums
    cdef Ints class_id
    for j in range(term.n):
        class_id = int_splat(stored_classes[j])
        sums = add(sums, where_equal(classes, class_id, splat(stored[j].sum), zero))
        weights = add(weights, where_equal(classes, class_id, splat(stored[j].weight), zero))
    store(chunk.sums, sums)
    store(chunk.weights, weights)


cdef inline void fetch_dense(const Term* term, const int32_t* classes, int32_t highest_id, Posting* out) noexcept nogil:
    cdef const Posting* stored = term_postings(term)
    cdef unsigned slots = term_slots(term)
    if <unsigned>highest_id < slots:
        for lane in range(16):
            out[lane] = stored[classes[lane]]
    else:
        for lane in range(16):
            out[lane] = stored[classes[lane]] if <unsigned>classes[lane] < slots else ABSENT


cdef inline void locate_hashed(const Term* term, const int32_t* classes, const Posting** addresses) noexcept nogil:
    """Find and prefetch the postings of sixteen classes, without reading them."""
    cdef const int32_t* stored_classes = term_classes(term)
    cdef unsigned slots = term_slots(term)
    for lane in range(16):
        addresses[lane] = probe_groups(stored_classes, slots, classes[lane], &ABSENT)
        prefetch(addresses[lane])


cdef inline void prefetch_groups(const Term* term, const int32_t* classes, Py_ssize_t n) noexcept nogil:
    """Prefetch a hashed term's groups for those classes, or all its groups if that takes no more cache lines."""
    cdef unsigned slots = term_slots(term)
    if slots <= GROUP * n:
        prefetch_bytes(term_classes(term), slots * sizeof(int32_t))
    else:
        for i in range(n):
            prefetch(term_classes(term) + home_group(classes[i], slots))


cdef inline void group_by_form(Term** terms, int n, TermBatch* batch) noexcept nogil:
    cdef int i, j, n_present = 0, n_listed = 0, n_dense = 0
    for i in range(n):
        batch.present[n_present] = i
        n_present += terms[i] != NULL
    for j in range(n_present):  # Each term is written to all three lists, and only the right list grows.
        i = batch.present[j]
        batch.listed[n_listed] = batch.dense[n_dense] = batch.hashed[j - n_listed - n_dense] = i
        n_listed += is_listed(terms[i])
        n_dense += is_dense(terms[i])
    batch.terms, batch.n_present, batch.n_listed, batch.n_dense = terms, n_present, n_listed, n_dense
    batch.n_hashed = n_present - n_listed - n_dense


cdef void fetch_batch(const TermBatch* batch, const int32_t* classes, PostingChunk* chunks) noexcept nogil:
    """Fetch each term's postings for sixteen classes. All look-ups start before any is used, so that misses overlap."""
    cdef const Posting* addresses[BATCH_TERMS][16]
    cdef Posting postings[BATCH_TERMS][16]
    cdef int32_t highest_id = -int_least(int_sub(int_splat(0), int_load(classes)))
    for j in range(batch.n_dense):
        fetch_dense(batch.terms[batch.dense[j]], classes, highest_id, postings[batch.dense[j]])
    for j in range(batch.n_hashed):
        locate_hashed(batch.terms[batch.hashed[j]], classes, addresses[j])
    for j in range(batch.n_listed):
        fetch_listed(batch.terms[batch.listed[j]], int_load(classes), chunks + batch.listed[j])
    for j in range(batch.n_hashed):
        for lane in range(16):
            postings[batch.hashed[j]][lane] = addresses[j][lane][0]
    for j in range(batch.n_dense):
        split_postings(postings[batch.dense[j]], chunks + batch.dense[j])
    for j in range(batch.n_hashed):
        split_postings(postings[batch.hashed[j]], chunks + batch.hashed[j])


cdef Py_ssize_t add_to_postings(
    ExampleTerms* example, int32_t class_id, double weight, ClassTotals* totals, bint adds_to_term_sums
) noexcept nogil:
    """Add the example to a class, and return by how many bytes the terms grew. They must exist and have room.

    A term's sum counts an example once, however many tags it has, so `adds_to_term_sums` can leave it to the caller.
    """
    cdef Py_ssize_t i, grown = 0
    cdef Term* term
    cdef Posting* posting
    cdef double value
    for i in range(example.n):
        term = example.terms[i]
        value = weight * example.values[i]
        posting = term_find(term, class_id) if is_dense(term) or is_listed(term) else find_hashed(term, class_id)
        if posting == NULL:
            grown -= term_bytes(term)
            posting = term_add(term, class_id)
            grown += term_bytes(term)
        term.totals.examples += weight
        term.totals.sum += value if adds_to_term_sums else 0
        totals.sum += value
        totals.squares += value * (2 * <double>posting.sum + value)
        posting.sum += value
        example.updated[i] = posting
    totals.examples += weight
    return grown
