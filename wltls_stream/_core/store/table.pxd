# Records of one cache line that start with their key, and the hash table that finds them.

from libc.stdint cimport uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD
from ..base.platform cimport line_aligned
from .keys cimport Key, is_long, key_length, same_key


cdef struct Slot:
    uint32_t hash  # The top half of the key's.
    uint32_t number  # The record's number plus one; 0 in an empty slot.

cdef enum:
    RECORD_BYTES = 64
    PAGE = 128
    MAX_RECORDS = 1 << 30
    SLOT_BYTES = 33  # The most that a record's share of the slots and of the page list comes to.
    SPARE_BYTES = 2 * PAGE * RECORD_BYTES

cdef struct Table:
    void** pages  # Pages never move, so growth copies no record.
    size_t pages_capacity
    size_t n_pages
    Slot* slots  # Linear probing from the hash's top bits, so growth walks both tables in order.
    int bits
    size_t n

cdef bint table_reserve(Table* table, size_t extra) noexcept nogil
cdef void* table_add(Table* table, Key key, uint64_t hashed) noexcept nogil
cdef bint own_key(Key* key) noexcept nogil
cdef void release_key(Key* key) noexcept nogil
cdef void table_drop(Table* table, size_t number) noexcept nogil
cdef void table_free(Table* table) noexcept nogil


cdef inline Key* record_at(const Table* table, size_t number) noexcept nogil:
    return <Key*>(<char*>line_aligned(table.pages[number // PAGE]) + RECORD_BYTES * (number % PAGE))


cdef inline size_t home_slot(const Table* table, uint64_t hashed) noexcept nogil:
    return hashed >> (64 - table.bits)


cdef inline void* table_find(const Table* table, const Key* key, uint64_t hashed) noexcept nogil:
    """The table must not be empty. With no key, return the first record of that hash, which is not yet read."""
    cdef size_t at = home_slot(table, hashed), mask = (<size_t>1 << table.bits) - 1
    cdef Key* record
    while table.slots[at].number:
        if table.slots[at].hash == hashed >> 32:
            record = record_at(table, table.slots[at].number - 1)
            if key == NULL or same_key(key, record):
                return record
        at = (at + 1) & mask
    return NULL


cdef inline size_t key_cost(const Key* key) noexcept nogil:
    return RECORD_BYTES + SLOT_BYTES + (key_length(key) + BLOCK_OVERHEAD if is_long(key) else 0)
