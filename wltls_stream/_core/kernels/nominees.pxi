# The trellis forgets and confuses rare classes, but a rare term names the few classes that have had it.

cdef inline int32_t ballot_place(const Ballot* ballot, int32_t owner) noexcept nogil:
    cdef int32_t place = owner & (BALLOT - 1)
    while (ballot.classes[place] != 0) & (ballot.classes[place] != owner + 1):
        place = (place + 1) & (BALLOT - 1)
    return place


cdef inline Py_ssize_t vote(Ballot* ballot, Py_ssize_t n_used, int32_t owner, float share) noexcept nogil:
    cdef int32_t place = owner & (BALLOT - 1), held = ballot.classes[place]
    if min(<unsigned>held, <unsigned>held ^ (owner + 1)):
        place = ballot_place(ballot, owner)
        held = ballot.classes[place]
    ballot.used[n_used], ballot.classes[place] = place, owner + 1
    ballot.votes[place] += share
    return n_used + (held == 0)


cdef Py_ssize_t nominate(const Terms* example, Ballot* ballot, const Shortlist* listed, Py_ssize_t k) noexcept nogil:
    """Leave the up to k unlisted classes with the most votes in `ballot.nominees.ranks`, and return how many."""
    cdef Py_ssize_t i, n = 0, n_used = 0
    cdef unsigned slot, group, n_filled
    cdef int32_t place
    cdef const int32_t* owners
    cdef float factor, one = 1
    cdef const Term* term
    cdef const Posting* postings
    cdef Ballot own = ballot[0]
    for i in range(example.n):
        term = example.terms[i]
        if term and term.n <= own.rare:
            prefetch_bytes(term_owners(term), 12 * term_slots(term))
    for i in range(example.n):
        term = example.terms[i]
        if term == NULL or term.n > own.rare or n_used > BALLOT * 3 // 4:
            continue
        factor = example.sizes[i] * example.kept[i] / (<float>term.totals.total * example.kept[i] + one)
        postings = term_postings(term)
        owners = term_owners(term)
        if is_listed(term):
            for slot in range(term.n):
                n_used = vote(&own, n_used, owners[slot], factor * postings[slot].total)
        elif is_dense(term):
            for slot in range(term_slots(term)):
                if postings[slot].total > 0:
                    n_used = vote(&own, n_used, slot, factor * postings[slot].total)
        else:
            for group in range(0, term_slots(term), 16):
                n_filled = GROUP - count_bits(int_equal_bits(int_load(owners + group), int_splat(VACANT)))
                for slot in range(group, group + n_filled):
                    n_used = vote(&own, n_used, owners[slot], factor * postings[slot].total)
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
