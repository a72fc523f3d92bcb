# Everything that the model knows about each feature, and the table that finds it by key.

from libc.stdint cimport uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD
from ..base.platform cimport line_aligned
from .keys cimport Key, is_long, key_length, same_key
from .rows cimport Row, row_bytes
from .sums cimport Term, term_bytes


cdef struct Feature:  # One cache line. Nothing else refers to a feature, so dropping one leaves nothing behind.
    Key key
    Row row
    double examples
    uint64_t last_seen
    Term* terms[2]  # For positive and for negative values.

cdef struct Slot:
    uint32_t hash  # The top half of the key's.
    uint32_t number  # The feature's number plus one; 0 in an empty slot.

cdef enum:
    PAGE = 128
    MAX_FEATURES = 1 << 30
    FEATURE_BYTES = 64
    SLOT_BYTES = 33  # The most that a feature's share of the slots and of the page list comes to.

cdef struct Features:
    void** pages  # Pages never move, so growth copies no feature.
    size_t pages_capacity
    size_t n_pages
    Slot* slots  # Linear probing from the hash's top bits, so growth walks both tables in order.
    int bits
    size_t n

cdef bint features_reserve(Features* features, size_t extra) noexcept nogil
cdef Feature* features_add(Features* features, Key key, uint64_t hashed) noexcept nogil
cdef bint own_key(Key* key) noexcept nogil
cdef void release_key(Key* key) noexcept nogil
cdef void features_drop(Features* features, size_t number) noexcept nogil
cdef void features_free(Features* features) noexcept nogil


cdef inline Feature* feature_at(const Features* features, size_t number) noexcept nogil:
    return <Feature*>line_aligned(features.pages[number // PAGE]) + number % PAGE


cdef inline size_t home_slot(const Features* features, uint64_t hashed) noexcept nogil:
    return hashed >> (64 - features.bits)


cdef inline Feature* features_find(const Features* features, const Key* key, uint64_t hashed) noexcept nogil:
    """With no key, return the first feature of that hash: nearly always the right one, and not yet read."""
    cdef size_t at = home_slot(features, hashed), mask = (<size_t>1 << features.bits) - 1
    cdef Feature* feature
    while features.slots[at].number:
        if features.slots[at].hash == hashed >> 32:
            feature = feature_at(features, features.slots[at].number - 1)
            if key == NULL or same_key(key, &feature.key):
                return feature
        at = (at + 1) & mask
    return NULL


cdef inline size_t key_cost(const Key* key) noexcept nogil:
    return FEATURE_BYTES + SLOT_BYTES + (key_length(key) + BLOCK_OVERHEAD if is_long(key) else 0)


cdef inline size_t feature_bytes(const Feature* feature) noexcept nogil:
    cdef size_t sums = term_bytes(feature.terms[0]) + term_bytes(feature.terms[1])
    return key_cost(&feature.key) + row_bytes(&feature.row) + sums
