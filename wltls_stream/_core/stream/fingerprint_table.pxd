# A cache from an example's fingerprint to the few label keys that it has lately had. A label key is a class id, or for
# a tagger a hash of a set of tags. A full bucket drops its rarest entry.

from libc.stdint cimport int32_t, uint64_t

from ..base.aligned_buffer cimport BUFFER_OVERHEAD, AlignedBuffer


# From its top bit down, an entry has the top of a fingerprint, a label key, whether that key came last, and how often
# it came. An empty entry is 0.
cdef enum:
    FINGERPRINT_SHIFT = 31
    LABEL_KEY_SHIFT = 5
    CAME_LAST = 16
    MAX_COUNT = 15


cdef enum:
    MAX_LABEL_KEYS = 4  # Of one fingerprint.
    BUCKET = 8  # These entries fill one cache line.
    MAX_FINGERPRINTS = 1 << 21


# The table doubles in place, a few buckets at a time from its end: bucket i is split into buckets 2 i and 2 i + 1.
cdef struct FingerprintTable:
    AlignedBuffer buffer
    size_t size  # In entries. It is 0, or a power of two times BUCKET.
    size_t used
    uint64_t unsplit  # The first so many buckets are still the smaller table's, and as many after them hold nothing.


cdef inline uint64_t* fingerprint_entries(const FingerprintTable* table) noexcept nogil:
    return <uint64_t*>table.buffer.start


cdef inline uint64_t* bucket_of(const FingerprintTable* table, uint64_t fingerprint) noexcept nogil:
    cdef size_t bucket = (fingerprint >> 32) * (table.size // BUCKET) >> 32
    return fingerprint_entries(table) + BUCKET * (bucket // 2 if bucket < 2 * table.unsplit else bucket)


cdef inline int32_t label_key_in(uint64_t entry) noexcept nogil:
    return (entry & ((<uint64_t>1 << FINGERPRINT_SHIFT) - 1)) >> LABEL_KEY_SHIFT


cdef inline int count_in(uint64_t entry) noexcept nogil:
    return entry & MAX_COUNT


cdef inline size_t fingerprint_bytes(size_t size) noexcept nogil:
    return 8 * size + BUFFER_OVERHEAD if size else 0
