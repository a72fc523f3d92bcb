# Making, growing, shrinking and decaying one term's block.

cdef Term* term_allocate(unsigned n, unsigned dense_slots) noexcept nogil:
    """Return an empty block that is dense with so many slots, or with 0 slots has room for n classes."""
    cdef Term* term = <Term*>allocate(term_block_size(n, dense_slots))
    cdef CommonTerm* common = <CommonTerm*>term
    if term == NULL:
        return NULL
    memset(term, 0, sizeof(Term))
    if n <= MAX_RARE_CLASSES:
        return term
    term.shape, common.n_slots, common.is_dense = 1, dense_slots or slots_for(n), dense_slots > 0
    if dense_slots:
        memset(dense_values(term), 0, 4 * <size_t>dense_slots)
        return term
    for bucket in range(common.n_slots // BUCKET_SLOTS):
        memset(buckets_of(term)[bucket].classes, 0xFF, 4 * BUCKET_SLOTS)
        memset(buckets_of(term)[bucket].values, 0, 4 * BUCKET_SLOTS)
    return term


cdef void term_move(TermRecord* record, Term* target, uint32_t epoch) noexcept nogil:
    """Move all of a term into `target`, which is empty and large enough, and free any old block."""
    cdef Term* old = block_of(record)
    cdef Posting only = record.contents.only_posting
    cdef uint32_t shape = target.shape
    set_block(record, target)
    if old == NULL:
        target.row.epoch = epoch
        if only.value:
            target.count, target.labels, target.sum = 1, 1, sum_in(only.value)
            term_add(target, only.class_id & CLASS_BITS)[0] = only.value
        return
    target[0] = old[0]
    if not shape & 1:
        memcpy(rare_postings(target), rare_postings(old), sizeof(Posting) * term_size(old))
    elif is_dense(old) and (<CommonTerm*>target).is_dense:
        memcpy(dense_values(target), dense_values(old), 4 * <size_t>term_slots(old))
    else:
        target.shape = shape
        for slot in range(term_slots(old)):
            if class_at(old, slot) != VACANT:
                term_add(target, class_at(old, slot))[0] = value_at(old, slot)[0]
    release(old)


cdef inline void move_slot(Bucket* buckets, unsigned source, unsigned target) noexcept nogil:
    cdef Bucket* old = buckets + source // BUCKET_SLOTS
    cdef Bucket* new = buckets + target // BUCKET_SLOTS
    new.classes[target % BUCKET_SLOTS] = old.classes[source % BUCKET_SLOTS]
    new.values[target % BUCKET_SLOTS] = old.values[source % BUCKET_SLOTS]


cdef void drop_hashed(Term* term, unsigned hole) noexcept nogil:
    cdef Bucket* buckets = buckets_of(term)
    cdef unsigned other, home, n = term_slots(term) // BUCKET_SLOTS, bucket = hole // BUCKET_SLOTS
    # A class that overflowed past the hole would no longer be found, so it moves back, and leaves the next hole.
    while buckets[bucket].classes[BUCKET_SLOTS - 1] != VACANT:
        bucket = next_bucket(bucket, n)
        for other in range(BUCKET_SLOTS * bucket, BUCKET_SLOTS * (bucket + 1)):
            home = home_bucket(class_at(term, other), n)
            if class_at(term, other) != VACANT and (bucket + n - home) % n >= (bucket + n - hole // BUCKET_SLOTS) % n:
                move_slot(buckets, other, hole)
                hole = other
                break
    # A bucket is filled from its start, so its last class moves into the hole.
    other = hole | (BUCKET_SLOTS - 1)
    while class_at(term, other) == VACANT:
        other -= 1
    move_slot(buckets, other, hole)
    buckets[other // BUCKET_SLOTS].classes[other % BUCKET_SLOTS] = VACANT
    value_at(term, other)[0] = 0


cdef void term_drop(Term* term, unsigned slot) noexcept nogil:
    """Drop the posting in a slot. Other classes may move, into this slot too. Call `term_compact` after the last."""
    term.shape -= 2
    if not is_common(term):
        rare_postings(term)[slot] = rare_postings(term)[term_size(term)]
    elif is_dense(term):
        dense_values(term)[slot] = 0
    else:
        drop_hashed(term, slot)


cdef inline bint is_too_empty(unsigned n, unsigned dense_slots) noexcept nogil:
    return n <= MAX_RARE_CLASSES or 6 * n < dense_slots


cdef int compare_postings(const void* a, const void* b) noexcept nogil:
    return (<const Posting*>a).class_id - (<const Posting*>b).class_id


cdef void make_rare(Term* term) noexcept nogil:
    """List the few postings that a common term has left, in place. Their order must not depend on the old layout."""
    cdef Posting postings[MAX_RARE_CLASSES]
    cdef unsigned n = 0
    for slot in range(term_slots(term)):
        if class_at(term, slot) != VACANT:
            postings[n] = Posting(value=value_at(term, slot)[0], class_id=class_at(term, slot))
            n += 1
    qsort(postings, n, sizeof(Posting), compare_postings)
    memcpy(rare_postings(term), postings, n * sizeof(Posting))
    term.shape = 2 * n


cdef void term_compact(TermRecord* record, unsigned old_size) noexcept nogil:
    """Give back the memory of dropped postings. If a smaller block cannot be had, the term stays in its own."""
    cdef Term* term = block_of(record)
    cdef unsigned n = term_size(term)
    if not (is_too_empty(n, term_slots(term)) if is_dense(term) else slots_for(n) < slots_for(old_size)):
        return
    if is_common(term) and n <= MAX_RARE_CLASSES:
        make_rare(term)
    term = term_allocate(n, 0)
    if term:
        term_move(record, term, 0)


cdef inline bint is_tombstoned(const Context* context, int32_t class_id) noexcept nogil:
    return class_id != VACANT and context.classes.records[class_id].gc_passes_left


cdef void term_drop_tombstoned(TermRecord* record, const Context* context) noexcept nogil:
    """Drop the postings of removed classes."""
    cdef Term* term = block_of(record)
    cdef Posting only = record.contents.only_posting
    if term == NULL:
        if only.value and is_tombstoned(context, only.class_id & CLASS_BITS):
            set_only_posting(record, 0, 0)
        return
    cdef unsigned slot = 0, old_size = term_size(term)
    cdef double dropped = 0  # This sum is exact enough not to depend on the order of the slots.
    while slot < term_slots(term):
        if is_tombstoned(context, class_at(term, slot)):
            dropped += sum_in(value_at(term, slot)[0])
            term_drop(term, slot)
        else:
            slot += 1
    if dropped and not context.is_multilabel:  # An example that loses one of its tags is still an example of the term.
        term.sum = max(term.sum - dropped, MIN_SUM)
    term_compact(record, old_size)


cdef inline bint is_prunable(uint32_t value, float threshold) noexcept nogil:
    return value and sum_in(value) + fabsf(weight_in(value)) <= threshold


cdef void term_prune(TermRecord* record, float threshold) noexcept nogil:
    """Drop the postings whose sum and weight together are no larger than the threshold."""
    cdef Term* term = block_of(record)
    if term == NULL:
        if is_prunable(record.contents.only_posting.value, threshold):
            set_only_posting(record, 0, 0)
        return
    cdef unsigned slot = 0, old_size = term_size(term)
    while slot < term_slots(term):
        if is_prunable(value_at(term, slot)[0], threshold):
            term_drop(term, slot)
        else:
            slot += 1
    # With fewer classes for its labels, the term would seem to keep to a few classes, and answers would be too sure.
    if 0 < term_size(term) < old_size:
        term.labels = max((term.labels + 1) * term_size(term) / old_size - 1, 0)
    term_compact(record, old_size)


cdef size_t pruned_term_bytes(const TermRecord* record, float threshold, size_t pruned_row_bytes) noexcept nogil:
    """Return the size that `term_prune` would leave beside a row of that size, or 0 if nothing would be left."""
    cdef const Term* term = block_of(record)
    cdef uint32_t only = record.contents.only_posting.value
    if term == NULL:
        return TERM_RECORD_BYTES if only and not is_prunable(only, threshold) else 0
    cdef unsigned n = term_size(term), dense_slots = dense_slots_of(term)
    for slot in range(term_slots(term)):
        n -= is_prunable(value_at(term, slot)[0], threshold)
    if n == 0 and pruned_row_bytes == 0:
        return 0
    dense_slots = 0 if is_too_empty(n, dense_slots) else dense_slots
    return TERM_RECORD_BYTES + term_block_bytes(n, dense_slots) + pruned_row_bytes


cdef inline float decayed(float number, float decay) noexcept nogil:
    return number * decay if fabsf(number) > MIN_SUM else 0


cdef void term_decay(Term* term, float decay) noexcept nogil:
    """Multiply the term's statistics, gradient sums and postings by `decay`."""
    cdef uint32_t* value
    term.count, term.labels = decayed(term.count, decay), decayed(term.labels, decay)
    term.sum, term.weight_squares = decayed(term.sum, decay), decayed(term.weight_squares, decay)
    term.posting_squares = decayed(term.posting_squares, decay)
    for slot in range(term_slots(term)):
        value = value_at(term, slot)
        if value[0]:
            value[0] = pack_value(sum_in(value[0]) * decay, decayed(weight_in(value[0]), decay), 0x8000)


cdef void term_decay_class(
    TermRecord* record, const Context* context, uint32_t* value, float decay, ClassTotals* totals
) noexcept nogil:
    """Decay one of the term's postings, reset its weight, and add what is left of its sum to `totals`."""
    cdef Term* term = block_of(record)
    cdef double remaining
    if term and not context.is_multilabel:
        remaining = max(term.sum - (1 - decay) * sum_in(value[0]), MIN_SUM)
        term.labels *= min(1.0, remaining / max(term.sum, MIN_SUM))
        term.sum = remaining
    value[0] = pack_value(decay * sum_in(value[0]), 0, 0x8000)
    totals.sum += sum_in(value[0])
    totals.squares += <double>sum_in(value[0]) * sum_in(value[0])
