# The trellis often misses rare classes, but a rare term points to the few classes that have had it. So each rare term
# of an example votes for its classes, by their shares of its sum, and the winners join the shortlist.

cdef enum:
    MAX_VOTED_SLOTS = VOTE_SLOTS * 3 // 4  # A fuller table would be slow, so later terms then do not vote.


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


cdef inline float vote_of(const ExampleTerms* terms, const Votes* votes, Py_ssize_t i, uint32_t posting) noexcept nogil:
    if not votes.squares_votes:
        return terms.factors[SHARE_SUM][i] * sum_in(posting)
    cdef float association = terms.certainties[i] * sum_in(posting)
    return fabsf(terms.values[i]) * association * association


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
    cdef int32_t vote_slot
    cdef uint32_t posting
    cdef const RarePosting* rare = example.rare
    cdef const Term* term
    cdef Votes local = votes[0]  # The compiler can keep a local copy's fields in registers.
    for i in range(example.n_rare_postings):
        n_used = add_vote(&local, n_used, rare[i].owner, vote_of(example, &local, rare[i].term, rare[i].value[0]))
        if n_used > MAX_VOTED_SLOTS:
            break
    if local.max_term_classes > MAX_RARE_CLASSES:
        for i in range(example.n_common):
            term = example.blocks[i]
            if term_size(term) > local.max_term_classes or n_used > MAX_VOTED_SLOTS:
                continue
            for slot in range(term_slots(term)):
                posting = value_at(term, slot)[0]
                if posting:
                    n_used = add_vote(&local, n_used, class_at(term, slot), vote_of(example, &local, i, posting))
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
