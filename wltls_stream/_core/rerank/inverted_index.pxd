# The inverted index. A term is a feature with a sign, and has a posting for each class that has had it.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..base.platform cimport line_aligned
from ..base.sizes cimport BLOCK_OVERHEAD, capacity_for


cdef extern from *:
    float MIN_SUM "1e-12f"  # This keeps a posting present, and slow subnormal numbers away.


cdef enum:
    GROUP = 16
    VACANT = -1


cdef struct Posting:
    float sum  # Of the term's scaled values in the class's examples. It is 0 where the class does not have the term.
    float weight  # The term-class weight, which learns from the reranker's mistakes.


cdef struct TermTotals:
    double examples
    double sum


cdef struct TermWeight:
    float value  # It counts for every class that has the term.
    float squares  # AdaGrad's sum of squared gradients for `value`.
    float posting_squares  # AdaGrad's sum for the weights of all the term's postings.


# The header of a block that has one of three forms:
#   listed  up to GROUP class ids, and then their postings
#   hashed  groups of GROUP class ids, each compared at once and filled from its start, and then their postings
#   dense   postings alone, indexed by class id
cdef struct Term:
    TermTotals totals
    TermWeight weight
    uint32_t n  # The postings that are present.
    uint32_t shape  # Twice the number of slots, plus one in the dense form.


cdef inline bint is_dense(const Term* term) noexcept nogil:
    return term.shape & 1


cdef inline unsigned term_slots(const Term* term) noexcept nogil:
    return term.shape >> 1


cdef inline int32_t* term_classes(const Term* term) noexcept nogil:
    return <int32_t*>(line_aligned(term + 1) if term.shape > 2 * GROUP else <void*>(term + 1))


cdef inline Posting* term_postings(const Term* term) noexcept nogil:
    return <Posting*>(term_classes(term) + (0 if is_dense(term) else term_slots(term)))


cdef inline int32_t class_at(const Term* term, unsigned slot) noexcept nogil:
    if is_dense(term):
        return <int32_t>slot if term_postings(term)[slot].sum > 0 else VACANT
    return term_classes(term)[slot]


cdef inline unsigned slots_for(unsigned n) noexcept nogil:
    """Return the slots of a listed or hashed term of n classes. A group has at most 11 of them on average."""
    return capacity_for(n) if n <= GROUP else GROUP * capacity_for((n + 10) // 11)


cdef inline size_t term_block_size(size_t slots, bint dense) noexcept nogil:
    """A large term has room to start its groups on cache lines."""
    return sizeof(Term) + (8 if dense else 12) * slots + (56 if 2 * slots + dense > 2 * GROUP else 0)


cdef inline size_t term_bytes(const Term* term) noexcept nogil:
    if term == NULL:
        return 0
    return BLOCK_OVERHEAD + term_block_size(term_slots(term) if is_dense(term) else slots_for(term.n), is_dense(term))


cdef inline unsigned home_group(int32_t class_id, unsigned slots) noexcept nogil:
    """Return the first slot of the group where the search for a class starts."""
    return GROUP * <unsigned>(<uint64_t>(<uint32_t>class_id * 0x9E3779B1U) * (slots // GROUP) >> 32)


cdef inline unsigned next_group(unsigned group, unsigned slots) noexcept nogil:
    return group + GROUP if group + GROUP < slots else 0


cdef inline Posting* term_find(const Term* term, int32_t class_id) noexcept nogil:
    """Return the class's posting, or NULL if it has none or there is no term."""
    if term == NULL:
        return NULL
    cdef unsigned group, slots = term_slots(term)
    cdef const int32_t* classes = term_classes(term)
    cdef int i, found = -1
    if is_dense(term):
        return term_postings(term) + class_id if <unsigned>class_id < slots and class_at(term, class_id) >= 0 else NULL
    if slots <= GROUP:
        for i in range(<int>term.n):
            found = i if classes[i] == class_id else found
        return term_postings(term) + found if found >= 0 else NULL
    group = home_group(class_id, slots)
    while True:
        for i in range(GROUP):
            found += (i + 1) * (classes[group + i] == class_id)
        if found >= 0:
            return term_postings(term) + group + found
        if classes[group + GROUP - 1] == VACANT:
            return NULL
        group = next_group(group, slots)


cdef inline Posting* term_add(Term* term, int32_t class_id) noexcept nogil:
    """Add a posting for a class that the term lacks and has room for."""
    cdef int i
    cdef unsigned slot = term.n, slots = term_slots(term), used = 0
    cdef int32_t* classes = term_classes(term)
    term.n += 1
    if is_dense(term):
        slot = class_id
    else:
        if slots > GROUP:
            slot = home_group(class_id, slots)
            while classes[slot + GROUP - 1] != VACANT:
                slot = next_group(slot, slots)
            for i in range(GROUP):
                used += classes[slot + i] != VACANT
            slot += used
        classes[slot] = class_id
    term_postings(term)[slot] = Posting(sum=MIN_SUM, weight=0)
    return term_postings(term) + slot
