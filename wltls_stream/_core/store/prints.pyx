from libc.string cimport memcpy, memset

from ..base.lines cimport lines_free, lines_resize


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


cdef bint prints_reserve(Prints* prints, size_t size) noexcept nogil:
    """Make room for that many entries. It changes none."""
    return 8 * size <= prints.lines.size or lines_resize(&prints.lines, 8 * size)


cdef void prints_double(Prints* prints) noexcept nogil:
    """It must have the room, and have split every bucket."""
    if prints.size == 0:
        memset(print_entries(prints), 0, 8 * BUCKET)
    prints.unsplit, prints.size = prints.size // BUCKET, max(2 * prints.size, <size_t>BUCKET)


cdef void prints_split(Prints* prints, size_t n_buckets) noexcept nogil:
    cdef uint64_t old[BUCKET]
    cdef int i
    for _ in range(min(n_buckets, prints.unsplit)):
        prints.unsplit -= 1
        memcpy(old, print_entries(prints) + BUCKET * prints.unsplit, sizeof(old))
        memset(print_entries(prints) + 2 * BUCKET * prints.unsplit, 0, 2 * sizeof(old))
        for i in range(BUCKET):
            if old[i]:
                bucket_of(prints, old[i])[i] = old[i]


cdef void prints_halve(Prints* prints) noexcept nogil:
    """In place, so that it cannot fail: two neighbouring buckets become one."""
    cdef uint64_t pair[2 * BUCKET]
    cdef size_t at, i
    prints_split(prints, prints.unsplit)
    prints.size, prints.used = prints.size // 2 if prints.size > BUCKET else 0, 0
    for at in range(prints.size // BUCKET):
        memcpy(pair, print_entries(prints) + 2 * BUCKET * at, sizeof(pair))
        memset(print_entries(prints) + BUCKET * at, 0, 8 * BUCKET)
        for i in range(2 * BUCKET):
            if pair[i]:
                place(prints, pair[i])
    if prints.size:
        lines_resize(&prints.lines, 8 * prints.size)
    else:
        lines_free(&prints.lines)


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


cdef void prints_clear(Prints* prints) noexcept nogil:
    lines_free(&prints.lines)
    prints.size = prints.used = prints.unsplit = 0


cdef size_t drop_class(uint64_t* entries, size_t n, int32_t owner) noexcept nogil:
    cdef size_t i, dropped = 0
    for i in range(n):
        if class_in(entries[i]) == owner and entries[i]:
            entries[i] = 0
            dropped += 1
    return dropped


cdef void prints_drop_class(Prints* prints, int32_t owner) noexcept nogil:
    cdef size_t gap = BUCKET * prints.unsplit
    if prints.size:
        prints.used -= drop_class(print_entries(prints), gap, owner)
        prints.used -= drop_class(print_entries(prints) + 2 * gap, prints.size - 2 * gap, owner)
