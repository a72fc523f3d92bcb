# Making, growing, shrinking and decaying one term's block of postings.

cdef Term* term_allocate(unsigned n, unsigned dense_slots) noexcept nogil:
    """Return an empty term that is dense with so many slots, or with 0 slots has room for n classes."""
    cdef size_t slots = dense_slots or slots_for(n)
    cdef Term* term = <Term*>allocate(term_block_size(slots, dense_slots > 0))
    if term == NULL:
        return NULL
    memset(term, 0, sizeof(Term))
    term.shape = 2 * slots + (dense_slots > 0)
    if dense_slots:
        memset(term_postings(term), 0, 8 * slots)
    else:
        memset(term_classes(term), 0xFF, 4 * slots)
    return term


cdef void term_move(Term** term, Term* other) noexcept nogil:
    """Replace a term, which may be NULL, with `other`, which is empty and large enough, and move everything there."""
    cdef Term* old = term[0]
    term[0] = other
    if old == NULL:
        return
    other.totals = old.totals
    other.weight = old.weight
    if is_dense(old) and is_dense(other):
        memcpy(term_postings(other), term_postings(old), 8 * <size_t>min(term_slots(old), term_slots(other)))
        other.n = old.n
    else:
        for slot in range(term_slots(old)):
            if class_at(old, slot) != VACANT:
                term_add(other, class_at(old, slot))[0] = term_postings(old)[slot]
    release(old)


cdef inline void move_posting(Term* term, unsigned source, unsigned target) noexcept nogil:
    term_classes(term)[target] = term_classes(term)[source]
    term_postings(term)[target] = term_postings(term)[source]


cdef void term_drop(Term* term, unsigned slot) noexcept nogil:
    """Drop the posting in a slot. Other classes may move, into this slot too."""
    cdef unsigned group, other, slots = term_slots(term)
    cdef int32_t* classes = term_classes(term)
    term.n -= 1
    if is_dense(term):
        term_postings(term)[slot] = Posting(sum=0, weight=0)
        return
    if slots <= GROUP:
        move_posting(term, term.n, slot)
        classes[term.n] = VACANT
        return
    # A class that overflowed past the hole would no longer be found, so it moves back, and leaves the next hole.
    group = slot - slot % GROUP
    while classes[group + GROUP - 1] != VACANT:
        group = next_group(group, slots)
        for other in range(group, group + GROUP):
            if classes[other] != VACANT and (
                (group + slots - home_group(classes[other], slots)) % slots
                >= (group + slots - (slot - slot % GROUP)) % slots
            ):
                move_posting(term, other, slot)
                slot = other
                break
    # A group is filled from its start, so its last class moves into the hole.
    other = slot - slot % GROUP + GROUP - 1
    while classes[other] == VACANT:
        other -= 1
    move_posting(term, other, slot)
    classes[other] = VACANT


cdef inline bint is_too_empty(unsigned n, unsigned dense_slots) noexcept nogil:
    return 6 * n < dense_slots


cdef void term_compact(Term** term) noexcept nogil:
    """Give back the memory of dropped postings. If a smaller block cannot be had, the term stays in its own."""
    cdef unsigned n = term[0].n, slots = term_slots(term[0])
    cdef Term* smaller
    if n == 0:
        release(term[0])
        term[0] = NULL
    elif is_too_empty(n, slots) if is_dense(term[0]) else slots_for(n) < slots:
        smaller = term_allocate(n, 0)
        if smaller:
            term_move(term, smaller)


cdef void term_drop_tombstoned(Term** term, const Context* context) noexcept nogil:
    """Drop the postings of removed classes."""
    cdef Term* own = term[0]
    cdef unsigned slot, n = own.n
    for slot in range(term_slots(own)):
        while class_at(own, slot) != VACANT and context.classes.records[class_at(own, slot)].gc_passes_left:
            if not context.is_multilabel:  # An example that loses one of its tags is still an example of the term.
                own.totals.sum = max(own.totals.sum - term_postings(own)[slot].sum, MIN_SUM)
            term_drop(own, slot)
    if own.n < n:
        term_compact(term)


cdef inline bint is_prunable(const Term* term, unsigned slot, float threshold) noexcept nogil:
    cdef const Posting* posting = term_postings(term) + slot
    return class_at(term, slot) != VACANT and posting.sum + fabsf(posting.weight) <= threshold


cdef void term_prune(Term** term, float threshold) noexcept nogil:
    """Drop the postings whose sum and weight together are no larger than the threshold."""
    for slot in range(term_slots(term[0])):
        while is_prunable(term[0], slot, threshold):
            term_drop(term[0], slot)
    term_compact(term)


cdef size_t pruned_term_bytes(const Term* term, float threshold) noexcept nogil:
    """Return the size that `term_prune` would leave."""
    cdef unsigned slot, n = term.n
    for slot in range(term_slots(term)):
        n -= is_prunable(term, slot, threshold)
    if is_dense(term) and not is_too_empty(n, term_slots(term)):
        return term_bytes(term)
    return term_block_size(slots_for(n), False) + BLOCK_OVERHEAD if n else 0


cdef void term_decay(Term* term, float decay) noexcept nogil:
    """Multiply the term's totals, gradient sums and postings by `decay`."""
    cdef Posting* posting
    term.totals.examples = term.totals.examples * decay if term.totals.examples > 1e-12 else 0
    term.totals.sum = max(term.totals.sum * decay, MIN_SUM)
    term.weight.squares = max(term.weight.squares * decay, MIN_SUM)
    term.weight.posting_squares = max(term.weight.posting_squares * decay, MIN_SUM)
    for slot in range(term_slots(term)):
        posting = term_postings(term) + slot
        if class_at(term, slot) != VACANT:
            posting.sum = max(posting.sum * decay, MIN_SUM)
            posting.weight = posting.weight * decay if fabsf(posting.weight) > MIN_SUM else 0


cdef void term_decay_class(
    Term* term, const Context* context, int32_t class_id, float decay, ClassTotals* totals
) noexcept nogil:
    """Decay one class's posting, reset its weight, and add what is left of its sum to `totals`."""
    cdef Posting* posting = term_find(term, class_id)
    if posting == NULL:
        return
    cdef double remaining = max(term.totals.sum - (1 - decay) * posting.sum, MIN_SUM)
    if not context.is_multilabel:
        term.totals.examples *= min(1.0, remaining / max(term.totals.sum, MIN_SUM))
        term.totals.sum = remaining
    posting[0] = Posting(sum=max(decay * posting.sum, MIN_SUM), weight=0)
    totals.sum += posting.sum
    totals.squares += <double>posting.sum * posting.sum
