# Fingerprints of examples, with the few classes that each has lately had. It is a cache: a full bucket drops one.

from libc.stdint cimport int32_t, uint64_t

from ..base.lines cimport LINES_OVERHEAD, Lines
from ..base.platform cimport prefetch


cdef enum:  # An entry is the top of a print, a class, whether that came last, and how often it came. 0 is empty.
    MOST_COUNT = 15  # Of all of one print's classes together.
    CAME_LAST = 16
    CLASS_SHIFT = 5
    PRINT_SHIFT = 31

cdef enum:
    MOST_CLASSES = 4  # Of one print.
    BUCKET = 8  # One cache line.
    MOST_PRINTS = 1 << 21

# The table doubles in place, a few buckets at a time from its end. Bucket i is to become 2 i and 2 i + 1.
cdef struct Prints:
    Lines lines
    size_t size  # 0, or a power of two times BUCKET.
    size_t used
    uint64_t unsplit  # The first so many buckets are still the smaller table's, and as many after them hold nothing.

cdef bint prints_reserve(Prints* prints, size_t size) noexcept nogil
cdef void prints_double(Prints* prints) noexcept nogil
cdef void prints_split(Prints* prints, size_t n_buckets) noexcept nogil
cdef void prints_halve(Prints* prints) noexcept nogil
cdef void prints_add(Prints* prints, uint64_t fingerprint, int32_t owner) noexcept nogil
cdef void prints_clear(Prints* prints) noexcept nogil
cdef void prints_drop_class(Prints* prints, int32_t owner) noexcept nogil


cdef inline uint64_t* print_entries(const Prints* prints) noexcept nogil:
    return <uint64_t*>prints.lines.start


cdef inline uint64_t* bucket_of(const Prints* prints, uint64_t fingerprint) noexcept nogil:
    cdef size_t bucket = (fingerprint >> 32) * (prints.size // BUCKET) >> 32
    return print_entries(prints) + BUCKET * (bucket // 2 if bucket < 2 * prints.unsplit else bucket)


cdef inline void prefetch_print(const Prints* prints, uint64_t fingerprint) noexcept nogil:
    if prints.size:
        prefetch(bucket_of(prints, fingerprint))


cdef inline int prints_find(const Prints* prints, uint64_t fingerprint, uint64_t** found) noexcept nogil:
    """Point `found`, which has room for a bucket, at the print's entries, and return how many there are."""
    cdef int i, n = 0
    if prints.size == 0 or fingerprint == 0:
        return 0
    cdef uint64_t* bucket = bucket_of(prints, fingerprint)
    for i in range(BUCKET):
        found[n] = bucket + i
        n += ((bucket[i] ^ fingerprint) >> PRINT_SHIFT == 0) & (bucket[i] != 0)
    return min(n, <int>MOST_CLASSES)


cdef inline int32_t class_in(uint64_t entry) noexcept nogil:
    return (entry & ((<uint64_t>1 << PRINT_SHIFT) - 1)) >> CLASS_SHIFT


cdef inline int count_in(uint64_t entry) noexcept nogil:
    return entry & MOST_COUNT


cdef inline size_t prints_bytes(size_t size) noexcept nogil:
    return 8 * size + LINES_OVERHEAD if size else 0
