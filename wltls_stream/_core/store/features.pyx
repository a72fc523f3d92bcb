from libc.string cimport memcpy, memset

from ..base.memory cimport allocate, allocate_zeroed, grow, release
from .keys cimport key_bytes, key_hash


cdef inline void place(Features* features, Slot slot) noexcept nogil:
    cdef size_t at = slot.hash >> (32 - features.bits), mask = (<size_t>1 << features.bits) - 1
    while features.slots[at].number:
        at = (at + 1) & mask
    features.slots[at] = slot


cdef bint rehash(Features* features, int bits) noexcept nogil:
    cdef Slot* old = features.slots
    cdef size_t at, n_old = <size_t>1 << features.bits if old else 0
    cdef Slot* slots = <Slot*>allocate_zeroed(sizeof(Slot) << bits)
    if slots == NULL:
        return False
    features.slots = slots
    features.bits = bits
    for at in range(n_old):
        if old[at].number:
            place(features, old[at])
    release(old)
    return True


cdef bint features_reserve(Features* features, size_t extra) noexcept nogil:
    cdef size_t n = features.n + extra
    cdef int bits = max(features.bits, 4)
    if n > MAX_FEATURES:
        return False
    while 5 * n > <size_t>3 << bits:
        bits += 1
    if bits != features.bits and not rehash(features, bits):
        return False
    while features.n_pages * PAGE < n:
        if not grow(<void**>&features.pages, &features.pages_capacity, (features.n_pages + 1) * sizeof(void*)):
            return False
        features.pages[features.n_pages] = allocate(PAGE * sizeof(Feature) + 64)
        if features.pages[features.n_pages] == NULL:
            return False
        features.n_pages += 1
    return True


cdef bint own_key(Key* key) noexcept nogil:
    """Give a long key its own copy of its bytes."""
    if not is_long(key):
        return True
    cdef void* copy = allocate(key_length(key))
    if copy == NULL:
        return False
    key.low = <size_t>memcpy(copy, key_bytes(key), key_length(key))
    return True


cdef void release_key(Key* key) noexcept nogil:
    if is_long(key):
        release(<void*>key_bytes(key))


cdef Feature* features_add(Features* features, Key key, uint64_t hashed) noexcept nogil:
    """Add a feature that was reserved, and take over its key."""
    cdef Feature* feature = feature_at(features, features.n)
    memset(feature, 0, sizeof(Feature))
    feature.key = key
    features.n += 1
    place(features, Slot(hash=hashed >> 32, number=features.n))
    return feature


cdef size_t slot_of(const Features* features, size_t number) noexcept nogil:
    cdef size_t at = home_slot(features, key_hash(&feature_at(features, number).key))
    while features.slots[at].number != number + 1:
        at = (at + 1) & ((<size_t>1 << features.bits) - 1)
    return at


cdef void release_feature(Feature* feature) noexcept nogil:
    release_key(&feature.key)
    release(feature.row.block)
    release(feature.terms[0])
    release(feature.terms[1])


cdef void features_drop(Features* features, size_t number) noexcept nogil:
    """The last feature takes over the number."""
    cdef size_t hole = slot_of(features, number), mask = (<size_t>1 << features.bits) - 1, at = (hole + 1) & mask
    while features.slots[at].number:
        if (at - (features.slots[at].hash >> (32 - features.bits))) & mask >= (at - hole) & mask:
            features.slots[hole] = features.slots[at]
            hole = at
        at = (at + 1) & mask
    features.slots[hole].number = 0
    release_feature(feature_at(features, number))
    features.n -= 1
    if number != features.n:
        features.slots[slot_of(features, features.n)].number = number + 1
        feature_at(features, number)[0] = feature_at(features, features.n)[0]
    while features.n_pages * PAGE >= features.n + 2 * PAGE:
        features.n_pages -= 1
        release(features.pages[features.n_pages])
    if features.bits > 4 and 4 * features.n <= mask:
        rehash(features, features.bits - 1)  # On failure the table is merely roomy.


cdef void features_free(Features* features) noexcept nogil:
    cdef size_t i
    for i in range(features.n):
        release_feature(feature_at(features, i))
    for i in range(features.n_pages):
        release(features.pages[i])
    release(features.pages)
    release(features.slots)
