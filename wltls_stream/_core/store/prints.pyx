from libc.string cimport memcpy, memmove, memset

from ..base.memory cimport allocate_zeroed, release, resize


cdef inline uint64_t first_entry(uint64_t fingerprint, int32_t owner) noexcept nogil:
    return fingerprint >> PRINT_SHIFT << PRINT_SHIFT | <uint64_t>owner << CLASS_SHIFT | CAME_LAST | 1


cdef inline void place(Prints* prints, uint64_t entry) noexcept nogil:
    """It takes the place with the least count. Among equals, the print decides, so none is always the one to go."""
    cdef uint64_t* bucket = bucket_of(prints, entry)
    cdef int i, at, weakest = (entry >> PRINT_SHIFT) % BUCKET, first = weakest
    for i in range(1, BUCKET):
        at = (first + i) % BUCKET
        weakest = at if count_in(bucket[at]) < count_in(bucket[weakest]) else weakest
    prints.used += bucket[weakest] == 0
    bucket[weakest] = entry


cdef bint prints_allocate(Prints* prints, size_t size) noexcept nogil:
    prints[0] = Prints(block=allocate_zeroed(8 * size + 64), size=size, used=0)
    return prints.block != NULL


cdef void prints_move(Prints* prints, Prints* other) noexcept nogil:
    """Move everything into `other`, which is empty, and take over its block."""
    cdef size_t i
    for i in range(prints.size):
        if print_entries(prints)[i]:
            place(other, print_entries(prints)[i])
    release(prints.block)
    prints[0] = other[0]


cdef void prints_halve(Prints* prints) noexcept nogil:
    """In place, so that it cannot fail: two neighbouring buckets become one."""
    cdef uint64_t pair[2 * BUCKET]
    cdef size_t at, i, offset = <char*>print_entries(prints) - <char*>prints.block
    prints.size, prints.used = prints.size // 2 if prints.size > BUCKET else 0, 0
    for at in range(prints.size // BUCKET):
        memcpy(pair, print_entries(prints) + 2 * BUCKET * at, sizeof(pair))
        memset(print_entries(prints) + BUCKET * at, 0, 8 * BUCKET)
        for i in range(2 * BUCKET):
            if pair[i]:
                place(prints, pair[i])
    if prints.size == 0:
        release(prints.block)
        prints.block = NULL
    elif resize(&prints.block, 8 * prints.size + 64):
        memmove(print_entries(prints), <char*>prints.block + offset, 8 * prints.size)


cdef void prints_add(Prints* prints, uint64_t fingerprint, int32_t owner) noexcept nogil:
    """Once the counts are at their most, or there are too many classes, the others make way."""
    cdef uint64_t* found[BUCKET]
    cdef uint64_t* own = NULL
    cdef uint64_t* weakest = NULL
    cdef uint64_t* strongest = NULL
    cdef int i, total = 0, n = prints_find(prints, fingerprint, found)
    for i in range(n):
        total += count_in(found[i][0])
        found[i][0] &= ~<uint64_t>CAME_LAST
        if class_in(found[i][0]) == owner:
            own = found[i]
            continue
        weakest = found[i] if weakest == NULL or count_in(found[i][0]) < count_in(weakest[0]) else weakest
        strongest = found[i] if strongest == NULL or count_in(found[i][0]) > count_in(strongest[0]) else strongest
    if own == NULL and n == MOST_CLASSES:
        weakest[0] = first_entry(fingerprint, owner)
        return
    if total >= MOST_COUNT and strongest:
        strongest[0] = strongest[0] - 1 if count_in(strongest[0]) > 1 else 0
        prints.used -= strongest[0] == 0
    if own:
        own[0] = (own[0] | CAME_LAST) + (count_in(own[0]) < MOST_COUNT)
    elif prints.size and fingerprint:
        place(prints, first_entry(fingerprint, owner))


cdef void prints_drop_class(Prints* prints, int32_t owner) noexcept nogil:
    cdef uint64_t* entries = print_entries(prints)
    cdef size_t i
    for i in range(prints.size):
        if entries[i] and class_in(entries[i]) == owner:
            entries[i] = 0
            prints.used -= 1
