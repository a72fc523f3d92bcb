# The trellis forgets and confuses rare classes, but a rare term names the few classes that have had it.

cdef inline int32_t ballot_place(const Ballot* ballot, int32_t owner) noexcept nogil:
    cdef int32_t place = owner & (BALLOT - 1)
    while (ballot.classes[place] != 0) & (ballot.classes[place] != owner + 1):
        place = (place + 1) & (BALLOT - 1)
    return place


cdef Py_ssize_t nominate(const Terms* example, Ballot* ballot, const Shortlist* listed, Py_ssize_t k) noexcept nogil:
    """Leave the up to k unlisted classes with the most votes in `ballot.nominees.ranks`, and return how many."""
    cdef Py_ssize_t i, n = 0, n_used = 0
    cdef unsigned slot
    cdef int32_t owner, place
    cdef float factor, one = 1
    cdef const Term* term
    cdef const Posting* postings
    cdef Ballot own = ballot[0]
    for i in range(example.n):
        term = example.terms[i]
        if term and term.n <= RARE_TERM:
            prefetch_bytes(term_owners(term), 12 * term_slots(term))
    for i in range(example.n):
        term = example.terms[i]
        if term == NULL or term.n > RARE_TERM or n_used > BALLOT * 3 // 4:
            continue
        factor = example.sizes[i] * example.kept[i] / (<float>term.totals.total * example.kept[i] + one)
        postings = term_postings(term)
        for slot in range(term.n if is_listed(term) else term_slots(term)):
            owner = owner_at(term, slot)
            if owner != VACANT:
                place = ballot_place(&own, owner)
                own.used[n_used] = place
                n_used += own.classes[place] == 0
                own.classes[place] = owner + 1
                own.votes[place] += factor * postings[slot].total
    if n_used == 0:
        return 0
    for i in range(listed.n):
        place = ballot_place(&own, listed.classes[i])
        own.votes[place] = -1 if own.classes[place] else 0
    for i in range(n_used):
        place = own.used[i]
        memcpy(own.nominees.costs + n, own.votes + place, 4)
        own.nominees.costs[n] = LARGEST_FINITE - min(own.nominees.costs[n] & NEVER, LARGEST_FINITE)
        own.nominees.ranks[n] = own.classes[place] - 1
        n += own.votes[place] > 0
        own.classes[place] = 0
        own.votes[place] = 0
    ballot.nominees.n = n
    keep_cheapest(&ballot.nominees, &ballot.sorter, k)
    return ballot.nominees.n
