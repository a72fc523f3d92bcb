from libc.math cimport fabsf
from libc.string cimport memcpy, memset

from ..base.memory cimport allocate, release


cdef Term* term_allocate(unsigned n, unsigned dense_slots) noexcept nogil:
    """Return an empty term that is dense, or has room for n classes."""
    cdef size_t slots = dense_slots or slots_for(n)
    cdef Term* term = <Term*>allocate(term_size(slots, dense_slots > 0))
    if term == NULL:
        return NULL
    memset(term, 0, sizeof(Term))
    term.shape = 2 * slots + (dense_slots > 0)
    if dense_slots:
        memset(term_postings(term), 0, 8 * slots)
    else:
        memset(term_owners(term), 0xFF, 4 * slots)
    return term


cdef inline bint has_room(const Term* term, unsigned n_more, int32_t highest) noexcept nogil:
    return <unsigned>highest < term_slots(term) if is_dense(term) else slots_for(term.n + n_more) == slots_for(term.n)


cdef bint term_reserve_many(
    const Term* term, unsigned n_more, int32_t highest, unsigned n_owners, Term** larger
) noexcept nogil:
    """If the term lacks room for so many more classes, up to that number, allocate a larger one. It changes nothing."""
    cdef unsigned n = term.n + n_more if term else n_more
    larger[0] = NULL
    if n_more == 0 or term and has_room(term, n_more, highest):
        return True
    larger[0] = term_allocate(n, capacity_for(n_owners) if n > GROUP and 4 * n >= n_owners else 0)
    return larger[0] != NULL


cdef bint term_reserve(const Term* term, int32_t owner, unsigned n_owners, Term** larger) noexcept nogil:
    """The same for one class, which the term may have already."""
    larger[0] = NULL
    if term and (has_room(term, 1, owner) or term_find(term, owner)):
        return True
    return term_reserve_many(term, 1, owner, n_owners, larger)


cdef void term_move(Term** term, Term* other) noexcept nogil:
    """Move everything into `other`, which is empty and large enough."""
    cdef Term* old = term[0]
    cdef unsigned slot
    term[0] = other
    if old == NULL:
        return
    other.totals = old.totals
    other.bonus = old.bonus
    if is_dense(old) and is_dense(other):
        memcpy(term_postings(other), term_postings(old), 8 * <size_t>min(term_slots(old), term_slots(other)))
        other.n = old.n
    else:
        for slot in range(term_slots(old)):
            if owner_at(old, slot) != VACANT:
                term_add(other, owner_at(old, slot))[0] = term_postings(old)[slot]
    release(old)


cdef Posting* term_add(Term* term, int32_t owner) noexcept nogil:
    """Add a class that the term lacks and has room for."""
    cdef int i
    cdef unsigned slot = term.n, slots = term_slots(term), used = 0
    cdef int32_t* owners = term_owners(term)
    term.n += 1
    if is_dense(term):
        slot = owner
    else:
        if slots > GROUP:
            slot = home_group(owner, slots)
            while owners[slot + GROUP - 1] != VACANT:
                slot = next_group(slot, slots)
            for i in range(GROUP):
                used += owners[slot + i] != VACANT
            slot += used
        owners[slot] = owner
    term_postings(term)[slot] = Posting(total=smallest_total(), correction=0)
    return term_postings(term) + slot


cdef inline void fill_hole(Term* term, unsigned hole, unsigned source) noexcept nogil:
    term_owners(term)[hole] = term_owners(term)[source]
    term_postings(term)[hole] = term_postings(term)[source]
    term_owners(term)[source] = VACANT


cdef void term_drop(Term* term, unsigned slot) noexcept nogil:
    """Empty a slot. Other classes may move, into this slot too."""
    cdef unsigned group, other, slots = term_slots(term)
    cdef int32_t* owners = term_owners(term)
    term.n -= 1
    if is_dense(term):
        term_postings(term)[slot] = Posting(total=0, correction=0)
        return
    if slots <= GROUP:
        fill_hole(term, slot, term.n)
        return
    # A class that overflowed past the hole would no longer be found, so it moves back, and leaves the next hole.
    group = slot - slot % GROUP
    while owners[group + GROUP - 1] != VACANT:
        group = next_group(group, slots)
        for other in range(group, group + GROUP):
            if owners[other] != VACANT and (
                (group + slots - home_group(owners[other], slots)) % slots
                >= (group + slots - (slot - slot % GROUP)) % slots
            ):
                owners[slot] = owners[other]
                term_postings(term)[slot] = term_postings(term)[other]
                slot = other
                break
    other = slot - slot % GROUP + GROUP - 1
    while owners[other] == VACANT:
        other -= 1
    fill_hole(term, slot, other)


cdef void term_compact(Term** term) noexcept nogil:
    """Give back the memory of dropped classes. If a smaller block cannot be had, the term is as good in its own."""
    cdef unsigned n = term[0].n, slots = term_slots(term[0])
    cdef Term* smaller
    if n == 0:
        release(term[0])
        term[0] = NULL
    elif is_too_empty(n, slots) if is_dense(term[0]) else slots_for(n) < slots:
        smaller = term_allocate(n, 0)
        if smaller:
            term_move(term, smaller)


cdef void term_forget(Term* term, float kept) noexcept nogil:
    """The floors keep a listed class listed, and slow subnormal numbers away."""
    cdef unsigned slot
    cdef Posting* posting
    term.totals.examples = term.totals.examples * kept if term.totals.examples > 1e-12 else 0
    term.totals.total = max(term.totals.total * kept, smallest_total())
    term.bonus.squares = max(term.bonus.squares * kept, smallest_total())
    term.bonus.correction_squares = max(term.bonus.correction_squares * kept, smallest_total())
    for slot in range(term_slots(term)):
        posting = term_postings(term) + slot
        if owner_at(term, slot) != VACANT:
            posting.total = max(posting.total * kept, smallest_total())
            posting.correction = posting.correction * kept if fabsf(posting.correction) > smallest_total() else 0
