# What each term learns from the reranker's mistakes. Both steps are AdaGrad's, with one rate for each term.

cdef enum:
    CORRECTED_RIVALS = 3
    CORRECTED_AT_ONCE = 128


cdef inline Posting* find_present(const Term* term, int32_t owner) noexcept nogil:
    if is_dense(term):
        return term_postings(term) + owner
    if term_slots(term) > GROUP:
        return <Posting*>look_up(term, owner, NULL)
    cdef unsigned i, found = 0
    for i in range(term.n):
        found = i if term_owners(term)[i] == owner else found
    return term_postings(term) + found


cdef void find_held(const Terms* example, Shortlist* shortlist) noexcept nogil:
    cdef Py_ssize_t i, at, vectors = padded(shortlist.n) // 16
    cdef Floats held
    for at in range(vectors):
        held = splat(0)
        for i in range(example.n):
            held = add(held, where_bits(example.holders[i * vectors + at], splat(example.sizes[i] * example.sizes[i])))
        store(shortlist.held + 16 * at, held)


cdef void step_bonuses(Terms* example, const Shortlist* shortlist, Py_ssize_t right, float weight) noexcept nogil:
    """A term's bonus grows if the right class had the term more surely than the reranker expected."""
    cdef Py_ssize_t i, at, vectors = padded(shortlist.n) // 16
    cdef float gradient, share = 1 / shortlist.total_odds
    cdef Floats expected
    cdef Term* term
    for i in range(example.n):
        term = example.terms[i]
        expected = splat(0)
        for at in range(vectors):
            expected = add(expected, where_bits(example.holders[i * vectors + at], load(shortlist.odds + 16 * at)))
        gradient = example.sizes[i] * (holds(example, i, vectors, right) - total(expected) * share)
        term.bonus.squares += weight * gradient * gradient
        term.bonus.value += weight * gradient / sqrtf(term.bonus.squares + <float>0.03)


cdef void step_corrections(Terms* example, const Shortlist* shortlist, Py_ssize_t right, float weight) noexcept nogil:
    """Raise the right class on the example's terms, which it has by now, and lower its likeliest rivals on theirs."""
    cdef Py_ssize_t places[CORRECTED_RIVALS + 1]
    cdef float errors[CORRECTED_RIVALS + 1]
    cdef float steps[CORRECTED_AT_ONCE]
    cdef uint8_t held[CORRECTED_AT_ONCE]
    cdef Py_ssize_t i, j, first, n_terms, n_held, n = 1, vectors = padded(shortlist.n) // 16
    cdef float step, squares = 0, share = 1 / shortlist.total_odds
    cdef float* odds = shortlist.unchosen_odds
    cdef Floats lowest
    cdef Term* term
    places[0] = right
    for j in range(vectors):
        store(odds + 16 * j, load(shortlist.odds + 16 * j))
    while True:
        errors[n - 1] = (n == 1) - odds[places[n - 1]] * share
        squares += errors[n - 1] * errors[n - 1]
        odds[places[n - 1]] = -1
        if n == min(CORRECTED_RIVALS + 1, shortlist.n):
            break
        lowest = splat(0)
        for j in range(vectors):
            lowest = minimum(lowest, sub(splat(0), load(odds + 16 * j)))
        lowest = splat(-least(lowest))
        for j in range(vectors - 1, -1, -1):
            i = less_bits(load(odds + 16 * j), lowest) ^ 0xFFFF
            places[n] = 16 * j + lowest_bit(i | 0x10000) if i else places[n]
        n += 1
    for first in range((example.n + CORRECTED_AT_ONCE - 1) // CORRECTED_AT_ONCE):
        first *= CORRECTED_AT_ONCE
        n_terms = min(example.n - first, <Py_ssize_t>CORRECTED_AT_ONCE)
        for i in range(n_terms):
            term, step = example.terms[first + i], example.sizes[first + i]
            term.bonus.correction_squares += weight * squares * step * step
            steps[i] = weight * step / sqrtf(term.bonus.correction_squares + <float>0.3)
            example.learned[first + i].correction += errors[0] * steps[i]
        for j in range(1, n):
            n_held = 0
            for i in range(n_terms):
                held[n_held] = i
                n_held += holds(example, first + i, vectors, places[j])
            for i in range(n_held):
                term = example.terms[first + held[i]]
                find_present(term, shortlist.classes[places[j]]).correction += errors[j] * steps[held[i]]


cdef Py_ssize_t add_to_sums(
    Terms* example, int32_t owner, double weight, ClassTotals* totals, bint is_only_class
) noexcept nogil:
    """The terms must exist and have room for the class. Returns how much their size grew."""
    cdef Py_ssize_t i, grown = 0
    cdef Term* term
    cdef Posting* posting
    cdef double size
    for i in range(example.n):
        term = example.terms[i]
        size = weight * example.sizes[i]
        posting = term_find(term, owner) if is_dense(term) or is_listed(term) else <Posting*>look_up(term, owner, NULL)
        if posting == NULL:
            grown -= term_bytes(term)
            posting = term_add(term, owner)
            grown += term_bytes(term)
        term.totals.examples += weight
        term.totals.total += size if is_only_class else 0  # It counts an example once, whatever its tags.
        totals.total += size
        totals.squares += size * (2 * <double>posting.total + size)
        posting.total += size
        example.learned[i] = posting
    totals.examples += weight
    return grown
