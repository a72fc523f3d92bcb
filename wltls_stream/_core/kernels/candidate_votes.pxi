# The trellis often misses rare classes, but a rare term points to the few classes that have had it. So each rare term
# of an example votes for its classes, by their shares of its sum, and the winners join the shortlist.

cdef inline int32_t find_vote_slot(const Votes* votes, int32_t class_id) noexcept nogil:
    """Return the class's slot, or the empty slot that it would take."""
    cdef int32_t slot = class_id & (VOTE_SLOTS - 1)
    while (votes.classes[slot] != 0) & (votes.classes[slot] != class_id + 1):
        slot = (slot + 1) & (VOTE_SLOTS - 1)
    return slot


cdef inline Py_ssize_t add_vote(Votes* votes, Py_ssize_t n_used, int32_t class_id, float vote) noexcept nogil:
    """Add to a class's total, and return the new number of used slots."""
    cdef int32_t slot = class_id & (VOTE_SLOTS - 1), stored = votes.classes[slot]
    if min(<unsigned>stored, <unsigned>stored ^ (class_id + 1)):  # One branch tests that another class has the slot.
        slot = find_vote_slot(votes, class_id)
        stored = votes.classes[slot]
    votes.used_slots[n_used], votes.classes[slot] = slot, class_id + 1
    votes.totals[slot] += vote
    return n_used + (stored == 0)


cdef inline int32_t cost_of_votes(const float* votes) noexcept nogil:
    """Return a cost that falls as the votes rise, so that the cheapest candidates are the winners."""
    cdef int32_t bits
    memcpy(&bits, votes, sizeof(float))
    return MAX_FINITE_COST - min(bits & MAX_INT, MAX_FINITE_COST)


cdef Py_ssize_t vote_candidates(
    const ExampleTerms* example, Votes* votes, const Shortlist* listed, Py_ssize_t k
) noexcept nogil:
    """Leave up to k unlisted classes with the most votes in `votes.winners.ids`, and return how many."""
    cdef Py_ssize_t i, n = 0, n_used = 0
    cdef unsigned slot, group, n_filled
    cdef int32_t vote_slot
    cdef const int32_t* classes
    cdef float factor, one = 1
    cdef const Term* term
    cdef const Posting* postings
    cdef Votes local = votes[0]  # The compiler can keep a local copy's fields in registers.
    for i in range(example.n):
        term = example.terms[i]
        if term and term.n <= local.max_term_classes:
            prefetch_bytes(term_classes(term), (sizeof(int32_t) + sizeof(Posting)) * term_slots(term))
    for i in range(example.n):
        term = example.terms[i]
        if term == NULL or term.n > local.max_term_classes or n_used > VOTE_SLOTS * 3 // 4:
            continue
        factor = example.values[i] * example.decays[i] / (<float>term.totals.sum * example.decays[i] + one)
        postings = term_postings(term)
        classes = term_classes(term)
        if is_listed(term):
            for slot in range(term.n):
                n_used = add_vote(&local, n_used, classes[slot], factor * postings[slot].sum)
        elif is_dense(term):
            for slot in range(term_slots(term)):
                if postings[slot].sum > 0:
                    n_used = add_vote(&local, n_used, slot, factor * postings[slot].sum)
        else:
            for group in range(0, term_slots(term), 16):
                n_filled = GROUP - count_bits(int_equal_bits(int_load(classes + group), int_splat(VACANT)))
                for slot in range(group, group + n_filled):
                    n_used = add_vote(&local, n_used, classes[slot], factor * postings[slot].sum)
    if n_used == 0:
        return 0
    for i in range(listed.n):  # A negative total keeps a listed class from winning. An empty slot must keep its 0.
        vote_slot = find_vote_slot(&local, listed.classes[i])
        local.totals[vote_slot] = -1 if local.classes[vote_slot] else 0
    for i in range(n_used):  # Collect the classes with positive totals, and empty the table for the next example.
        vote_slot = local.used_slots[i]
        local.winners.costs[n] = cost_of_votes(local.totals + vote_slot)
        local.winners.ids[n] = local.classes[vote_slot] - 1
        n += local.totals[vote_slot] > 0
        local.classes[vote_slot] = 0
        local.totals[vote_slot] = 0
    votes.winners.n = n
    keep_cheapest(&votes.winners, &votes.sorter, k)
    return votes.winners.n
