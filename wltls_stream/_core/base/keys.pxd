# The key of a feature or a column: a kind and canonical bytes, with a hash that is the same in every process.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from .maths cimport mix


cdef enum:  # The kinds of key are part of the file format.
    TEXT = 0
    BYTES = 1
    INTEGER = 2
    BIG_INTEGER = 3
    REAL = 4
    NOTHING = 5  # Python's None.
    TUPLE = 6
    HASHED = 7  # A feature of a text or a record, which is known only by its 64-bit hash.
    KINDS = 8

cdef enum:
    MAX_SHORT_KEY = 15
    MAX_KEY_BYTES = 1 << 20
    HASHED_KEY_BYTES = 8  # A hashed key has one byte more if its feature is id-like.
    MIN_ID_DIGITS = 3

cdef enum:  # Where the fields lie in `Key.high`.
    SHORT_LENGTH_SHIFT = 56
    KIND_SHIFT = 60
    IS_LONG_SHIFT = 63

# A short key has its bytes in the first fifteen bytes of this struct, and its length and kind in the last one.
# A long key has the address of its bytes in `low`. Its `high` has its length, its kind, and the top bit set.
cdef struct Key:
    uint64_t low
    uint64_t high


cdef inline bint is_long(const Key* key) noexcept nogil:
    return key.high >> IS_LONG_SHIFT


cdef inline int key_kind(const Key* key) noexcept nogil:
    return key.high >> KIND_SHIFT & (KINDS - 1)


cdef inline size_t key_length(const Key* key) noexcept nogil:
    return key.high & 0xFFFFFFFFULL if is_long(key) else key.high >> SHORT_LENGTH_SHIFT & MAX_SHORT_KEY


cdef inline const uint8_t* key_bytes(const Key* key) noexcept nogil:
    return <const uint8_t*><size_t>key.low if is_long(key) else <const uint8_t*>&key.low


cdef inline Key short_key(int kind, uint64_t low, uint64_t high, size_t length) noexcept nogil:
    return Key(low=low, high=high | <uint64_t>kind << KIND_SHIFT | <uint64_t>length << SHORT_LENGTH_SHIFT)


cdef inline Key make_key(int kind, const uint8_t* data, size_t length) noexcept nogil:
    """Make a key of those bytes. A long key does not copy them, so `data` must outlive it."""
    cdef uint64_t words[2]
    if length > MAX_SHORT_KEY:
        return Key(low=<size_t>data, high=<uint64_t>1 << IS_LONG_SHIFT | <uint64_t>kind << KIND_SHIFT | length)
    words[0] = words[1] = 0
    memcpy(words, data, length)
    return short_key(kind, words[0], words[1], length)


cdef inline uint64_t key_hash(const Key* key) noexcept nogil:
    cdef uint64_t word, hashed = mix(key.high)
    cdef size_t i, length = key_length(key)
    if not is_long(key):
        return mix(hashed ^ key.low)
    for i in range((length + 7) // 8):
        memcpy(&word, key_bytes(key) + min(8 * i, length - 8), 8)  # The last word overlaps, to stay inside the key.
        hashed = mix(hashed ^ word)
    return hashed


cdef inline int count_digits(uint64_t word) noexcept nogil:
    """Count the ASCII digits among a word's eight bytes, without a branch."""
    cdef uint64_t ones = 0x0101010101010101ULL, offsets = word ^ 0x30 * ones  # Only digits become 0 to 9.
    cdef uint64_t non_digits = ((offsets & 0x7F * ones) + 0x76 * ones) | offsets  # From 10 up, a byte's top bit is set.
    return ((~non_digits >> 7 & ones) * ones) >> 56  # The product adds up all the bytes in the top one.


cdef inline bint is_id_like(const Key* key) noexcept nogil:
    """Return whether the key looks like a ticket number or a time, by which two copies of an example may differ."""
    cdef uint64_t words[2]
    if not is_long(key):
        return key_kind(key) == TEXT and count_digits(key.low) + count_digits(key.high << 8) >= MIN_ID_DIGITS
    memcpy(words, key_bytes(key) + key_length(key) - 16, 16)  # For speed, only the end of a long key is read.
    return count_digits(words[0]) + count_digits(words[1]) >= MIN_ID_DIGITS
