# Finding an example's postings, and adding the example to them.

cdef enum:
    LAST_SLOT = 1 << (BUCKET_SLOTS - 1)


cdef inline unsigned matching_slots(const Bucket* bucket, int32_t class_id) noexcept nogil:
    """Return a bit for the slot that has the class, or 0. The mask drops the lanes that hold the values."""
    return int_equal_bits(int_load(<const int32_t*>bucket), int_splat(class_id)) & 0xFF


cdef inline uint32_t* probe_buckets(Bucket* buckets, unsigned n_buckets, int32_t class_id) noexcept nogil:
    """Return the address of the class's value, or if it has none, that of a vacant slot, whose value is 0."""
    cdef unsigned found, bucket = home_bucket(class_id, n_buckets)
    while True:
        found = matching_slots(buckets + bucket, class_id)
        if found | (buckets[bucket].classes[BUCKET_SLOTS - 1] == VACANT):
            return &buckets[bucket].values[lowest_bit(found | LAST_SLOT)]
        bucket = next_bucket(bucket, n_buckets)


cdef void list_postings(ExampleTerms* terms) noexcept nogil:
    """Lay the rare terms' postings end to end, so that later loops over them have one branch and not one a term."""
    cdef RarePosting* rare = terms.rare
    cdef const CommonTerm* common
    cdef CommonPostings* place
    cdef Posting* postings
    cdef Py_ssize_t first, size, n = 0, n_dense = 0, n_common = terms.n_common
    for i in range(n_common):
        common = <const CommonTerm*>terms.blocks[i]
        place = terms.common + n_dense + ((n_common - 1 - i) & (<Py_ssize_t>common.is_dense - 1))
        place.start = <void*>dense_values(&common.term) if common.is_dense else <void*>buckets_of(&common.term)
        place.term = i
        place.size = common.n_slots if common.is_dense else common.n_slots // BUCKET_SLOTS
        n_dense += common.is_dense
    for i in range(n_common, terms.n):
        postings = rare_postings(terms.blocks[i])
        if terms.blocks[i] == &terms.no_block:
            postings = &terms.records[i].contents.only_posting
        size = <int>terms.sizes[i]
        for group in range(size // LISTED_AT_ONCE + 1):  # The next term overwrites the addresses past this one's end.
            first = group * LISTED_AT_ONCE
            prefetch(postings + first + LISTED_AT_ONCE - 1)
            for j in range(LISTED_AT_ONCE):
                rare[n + first + j].value, rare[n + first + j].term = &postings[first + j].value, i
        n += size
    for i in range(n):
        rare[i].owner = (<const Posting*>rare[i].value).class_id & CLASS_BITS
    terms.n_dense, terms.n_hits, terms.located_class = n_dense, 0, NO_CLASS


cdef inline void prefetch_common(const ExampleTerms* terms, int32_t class_id) noexcept nogil:
    cdef const CommonPostings* common = terms.common
    for k in range(terms.n_dense):
        prefetch(<uint32_t*>common[k].start + class_id)
    for k in range(terms.n_dense, terms.n_common):
        prefetch(<Bucket*>common[k].start + home_bucket(class_id, common[k].size))


cdef inline void gather_common(const ExampleTerms* terms, int32_t class_id) noexcept nogil:
    """Write the class's values of the common terms to `terms.gathered`, with zeros in the padding."""
    cdef const CommonPostings* common = terms.common
    cdef uint32_t* gathered = terms.gathered
    cdef int32_t* overflowed = terms.overflowed
    cdef const Bucket* bucket
    cdef Py_ssize_t n_overflowed = 0
    cdef unsigned found, has_overflowed
    for k in range(terms.n_dense):
        gathered[common[k].term] = (<uint32_t*>common[k].start)[class_id] if <uint32_t>class_id < common[k].size else 0
    # A branch on a full bucket would often be mispredicted, so those terms are listed and probed in a second loop.
    for k in range(terms.n_dense, terms.n_common):
        bucket = <const Bucket*>common[k].start + home_bucket(class_id, common[k].size)
        found = matching_slots(bucket, class_id)
        gathered[common[k].term] = bucket.values[lowest_bit(found | LAST_SLOT)]
        overflowed[n_overflowed] = k
        has_overflowed = (found == 0) & (bucket.classes[BUCKET_SLOTS - 1] != VACANT)
        prefetch(bucket + has_overflowed)
        n_overflowed += has_overflowed
    for i in range(n_overflowed):
        k = overflowed[i]
        gathered[common[k].term] = probe_buckets(<Bucket*>common[k].start, common[k].size, class_id)[0]


cdef inline void locate_common(ExampleTerms* terms, int32_t class_id) noexcept nogil:
    cdef const CommonPostings* common = terms.common
    cdef uint32_t** addresses = terms.addresses
    cdef uint32_t* value
    for k in range(terms.n_dense):
        value = <uint32_t*>common[k].start + class_id
        addresses[common[k].term] = only_if(value, <uint32_t>class_id < common[k].size and value[0])
    for k in range(terms.n_dense, terms.n_common):
        value = probe_buckets(<Bucket*>common[k].start, common[k].size, class_id)
        addresses[common[k].term] = only_if(value, value[0] != 0)


cdef inline uint32_t* only_if(uint32_t* address, bint condition) noexcept nogil:
    """Return the address or NULL, with no branch to mispredict."""
    return <uint32_t*>(<size_t>address & -<size_t>(condition != 0))


cdef void locate_postings(ExampleTerms* terms, int32_t class_id, Py_ssize_t position) noexcept nogil:
    """Write `terms.addresses` for a class, whose position on the shortlist may be -1."""
    cdef uint32_t** addresses = terms.addresses
    cdef const RarePosting* hits = terms.rare
    cdef Py_ssize_t n = terms.n
    if terms.located_class == class_id:
        return
    terms.located_class = class_id
    if position < 0:
        prefetch_common(terms, class_id)
        for i in range(terms.n_common, n):
            addresses[i] = record_find(terms.records[i], class_id)
    else:
        memset(addresses + terms.n_common, 0, (n - terms.n_common) * sizeof(uint32_t*))
        for i in range(terms.n_hits):  # Another class's posting goes to a spare item after the last.
            addresses[n + ((hits[i].term - n) & -<Py_ssize_t>(hits[i].owner == position))] = hits[i].value
    locate_common(terms, class_id)


cdef inline float round_randomly(double number, uint64_t noise) noexcept nogil:
    """Round up or down to a float, without bias, so that a large sum goes on growing by small amounts."""
    cdef uint64_t bits
    memcpy(&bits, &number, 8)
    bits = (bits + (noise >> 35)) & ~<uint64_t>0x1FFFFFFF
    memcpy(&number, &bits, 8)
    return number


cdef void store_terms(
    ExampleTerms* terms, double weight, double count, Py_ssize_t n_labels, uint64_t n_examples
) noexcept nogil:
    """Write the terms' statistics back to their blocks, with the example added."""
    cdef ExampleTerms local = terms[0]
    cdef uint64_t noise = mix(n_examples)
    cdef Term spare
    cdef Term* term
    for i in range(local.n):
        term = &spare if local.blocks[i] == &terms.no_block else local.blocks[i]
        term.count = round_randomly(local.counts[i] + count, noise)
        term.labels = round_randomly(local.labels[i] + count * n_labels, noise)
        term.sum = round_randomly(local.sums[i] + weight * fabsf(local.values[i]), noise)
        term.weight, term.weight_squares = local.weights[i], local.weight_squares[i]
        term.posting_squares, term.last_seen = local.posting_squares[i], n_examples


cdef void add_to_postings(
    ExampleTerms* terms, const Label* label, double weight, uint64_t n_examples, ClassTotals* totals
) noexcept nogil:
    """Add the example to a class's postings, and step their weights by its error. Every term must have room.

    A sum has only eight significant bits, so it is rounded up or down by a hash of the example's number. That is
    unbiased, lets it grow without end, and gives the same bits everywhere. If the terms did not learn from this
    example, `terms.steps` is stale, but the label's error is 0.
    """
    cdef ExampleTerms local = terms[0]
    cdef uint32_t noise = mix(n_examples + (<uint64_t>label.class_id << 40))
    cdef float size, old, added = 0, squares = 0, scale = weight, error = label.error
    cdef uint32_t* value
    cdef Term* term
    for i in range(local.n):
        value, term = local.addresses[i], local.blocks[i]
        if value == NULL and term == &terms.no_block:
            set_only_posting(local.records[i], label.class_id, 0)
            value = &local.records[i].contents.only_posting.value
        elif value == NULL:
            value = term_find(term, label.class_id) if label.class_id != local.located_class else NULL
            value = value if value else term_add(term, label.class_id)
        size, old = scale * fabsf(local.values[i]), sum_in(value[0])
        noise += 0x9E3779B9U
        value[0] = pack_value(old + size, weight_in(value[0]) + error * local.steps[i], noise >> 16)
        added += size
        squares += min(size * (old + old + size), <float>1e30)
    totals.examples += weight
    totals.sum += added
    totals.squares += squares
