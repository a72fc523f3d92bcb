# A feature's key as a kind and canonical bytes, with a hash that is the same in every process.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..base.maths cimport mix


cdef enum:  # The kinds are part of the file format.
    TEXT = 0
    BYTES = 1
    INTEGER = 2
    BIG_INTEGER = 3
    REAL = 4
    NOTHING = 5
    TUPLE = 6
    HASHED = 7  # A feature of raw input, known only by 64 bits.
    KINDS = 8

cdef enum:
    MAX_SHORT_KEY = 15
    MAX_KEY_BYTES = 1 << 20

# A short key lies in the first fifteen bytes of the two words, and its kind and length in the last one.
# A long key has the address of its bytes in `low`, and its length, its kind and the top bit in `high`.
cdef struct Key:
    uint64_t low
    uint64_t high


cdef inline bint is_long(const Key* key) noexcept nogil:
    return key.high >> 63


cdef inline int key_kind(const Key* key) noexcept nogil:
    return key.high >> 60 & 7


cdef inline size_t key_length(const Key* key) noexcept nogil:
    return key.high & 0xFFFFFFFFULL if is_long(key) else key.high >> 56 & 15


cdef inline const uint8_t* key_bytes(const Key* key) noexcept nogil:
    return <const uint8_t*><size_t>key.low if is_long(key) else <const uint8_t*>&key.low


cdef inline Key short_key(int kind, uint64_t low, uint64_t high, size_t length) noexcept nogil:
    return Key(low=low, high=high | <uint64_t>(kind << 4 | length) << 56)


cdef inline Key make_key(int kind, const uint8_t* data, size_t length) noexcept nogil:
    """A long key goes on pointing at `data`."""
    cdef uint64_t words[2]
    if length > MAX_SHORT_KEY:
        return Key(low=<size_t>data, high=<uint64_t>(8 | kind) << 60 | length)
    words[0] = words[1] = 0
    memcpy(words, data, length)
    return short_key(kind, words[0], words[1], length)


cdef inline uint64_t key_hash(const Key* key) noexcept nogil:
    cdef uint64_t word, hashed = mix(key.high)
    cdef size_t i, length = key_length(key)
    if not is_long(key):
        return mix(hashed ^ key.low)
    for i in range((length + 7) // 8):
        memcpy(&word, key_bytes(key) + min(8 * i, length - 8), 8)
        hashed = mix(hashed ^ word)
    return hashed


cdef inline bint same_key(const Key* a, const Key* b) noexcept nogil:
    if a.high != b.high:
        return False
    return a.low == b.low or is_long(a) and memcmp(key_bytes(a), key_bytes(b), key_length(a)) == 0


cdef inline int compare_keys(const Key* a, const Key* b) noexcept nogil:
    if a.high != b.high:
        return -1 if a.high < b.high else 1
    return memcmp(key_bytes(a), key_bytes(b), key_length(a))


cdef inline int count_digits(uint64_t word) noexcept nogil:
    """Of its eight bytes."""
    cdef uint64_t ones = 0x0101010101010101ULL, offsets = word ^ 0x30 * ones
    return ((~(((offsets & 0x7F * ones) + 0x76 * ones) | offsets) >> 7 & ones) * ones) >> 56


cdef inline bint is_incidental(const Key* key) noexcept nogil:
    """Whether it looks like a ticket number or a time, by which a repeat may differ: it has three digits or more."""
    cdef uint64_t words[2]
    if key_kind(key) == HASHED:
        return key_length(key) > 8
    if not is_long(key):
        return key_kind(key) == TEXT and count_digits(key.low) + count_digits(key.high << 8) >= 3
    memcpy(words, key_bytes(key) + key_length(key) - 16, 16)
    return count_digits(words[0]) + count_digits(words[1]) >= 3
