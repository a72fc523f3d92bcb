# The class sums, stored by term: a term is a feature with a sign, and lists the classes that have had it.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD, capacity_for
from ..base.platform cimport line_aligned


cdef struct Posting:
    float total  # The class's sum of the term. Positive, or 0 where the class does not have the term.
    float correction

cdef enum:
    GROUP = 16
    VACANT = -1

cdef struct TermTotals:
    double examples
    double total

cdef struct TermBonus:
    float value  # For every class that has the term.
    float squares  # Of the bonus's gradients.
    float correction_squares  # Of the corrections' gradients.

# The header of a block that has one of three forms:
#   listed  up to GROUP class numbers, then their postings
#   hashed  groups of GROUP class numbers, each compared at once and filled from its start, then their postings
#   dense   postings alone, indexed by class
cdef struct Term:
    TermTotals totals
    TermBonus bonus
    uint32_t n
    uint32_t shape  # Twice the number of slots, and one more in the dense form.

cdef Term* term_allocate(unsigned n, unsigned dense_slots) noexcept nogil
cdef bint term_reserve(const Term* term, int32_t owner, unsigned n_owners, Term** larger) noexcept nogil
cdef bint term_reserve_many(
    const Term* term, unsigned n_more, int32_t highest, unsigned n_owners, Term** larger
) noexcept nogil
cdef void term_move(Term** term, Term* other) noexcept nogil
cdef Posting* term_add(Term* term, int32_t owner) noexcept nogil
cdef void term_compact(Term** term) noexcept nogil
cdef void term_drop(Term* term, unsigned slot) noexcept nogil
cdef void term_forget(Term* term, float kept) noexcept nogil


cdef inline float smallest_total() noexcept nogil:
    return 1e-12


cdef inline bint is_dense(const Term* term) noexcept nogil:
    return term.shape & 1


cdef inline unsigned term_slots(const Term* term) noexcept nogil:
    return term.shape >> 1


cdef inline int32_t* term_owners(const Term* term) noexcept nogil:
    return <int32_t*>(line_aligned(term + 1) if term.shape > 2 * GROUP else <void*>(term + 1))


cdef inline Posting* term_postings(const Term* term) noexcept nogil:
    return <Posting*>(term_owners(term) + (0 if is_dense(term) else term_slots(term)))


cdef inline int32_t owner_at(const Term* term, unsigned slot) noexcept nogil:
    if is_dense(term):
        return <int32_t>slot if term_postings(term)[slot].total > 0 else VACANT
    return term_owners(term)[slot]


cdef inline bint is_too_empty(unsigned n, unsigned dense_slots) noexcept nogil:
    return 6 * n < dense_slots


cdef inline unsigned slots_for(unsigned n) noexcept nogil:
    return capacity_for(n) if n <= GROUP else GROUP * capacity_for((n + 10) // 11)


cdef inline size_t term_size(size_t slots, bint dense) noexcept nogil:
    """A large term has room to start its groups on cache lines."""
    return sizeof(Term) + (8 if dense else 12) * slots + (56 if 2 * slots + dense > 2 * GROUP else 0)


cdef inline size_t term_bytes(const Term* term) noexcept nogil:
    if term == NULL:
        return 0
    return BLOCK_OVERHEAD + term_size(term_slots(term) if is_dense(term) else slots_for(term.n), is_dense(term))


cdef inline unsigned home_group(int32_t owner, unsigned slots) noexcept nogil:
    """The first slot of the group where the search for a class starts."""
    return GROUP * <unsigned>(<uint64_t>(<uint32_t>owner * 0x9E3779B1U) * (slots // GROUP) >> 32)


cdef inline unsigned next_group(unsigned group, unsigned slots) noexcept nogil:
    return group + GROUP if group + GROUP < slots else 0


cdef inline Posting* term_find(const Term* term, int32_t owner) noexcept nogil:
    if term == NULL:
        return NULL
    cdef unsigned group, slots = term_slots(term)
    cdef const int32_t* owners = term_owners(term)
    cdef int i, found = -1
    if is_dense(term):
        return term_postings(term) + owner if <unsigned>owner < slots and owner_at(term, owner) >= 0 else NULL
    if slots <= GROUP:
        for i in range(<int>term.n):
            found = i if owners[i] == owner else found
        return term_postings(term) + found if found >= 0 else NULL
    group = home_group(owner, slots)
    while True:
        for i in range(GROUP):
            found += (i + 1) * (owners[group + i] == owner)
        if found >= 0:
            return term_postings(term) + group + found
        if owners[group + GROUP - 1] == VACANT:
            return NULL
        group = next_group(group, slots)
