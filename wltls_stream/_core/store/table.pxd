# Records of one cache line that start with their key, and the hash table that finds them.

from libc.stdint cimport uint32_t, uint64_t

from ..base.maths cimport mix
from ..base.memory cimport BLOCK_OVERHEAD
from ..base.platform cimport line_aligned, prefetch
from .keys cimport Key, is_long, key_hash, key_length, same_key


cdef struct Slot:
    uint32_t hash  # See `slot_hash`.
    uint32_t number  # The record's number plus one; 0 in an empty slot.

cdef enum:
    RECORD_BYTES = 64
    PAGE = 128
    MAX_RECORDS = 1 << 30
    SLOT_BYTES = 33  # The most that a record's share of the slots and of the page list comes to.
    SPARE_BYTES = 2 * PAGE * RECORD_BYTES

cdef struct Index:
    Slot* slots  # Linear probing.
    int bits
    size_t end  # Of the slots that are in use: those cleared so far, or those not yet moved.

# A table changes its size a step at a time, so that no call waits for all of it. It clears the coming index, puts
# that in place, and then empties the old one from its end.
cdef struct Table:
    void** pages  # Pages never move, so growth copies no record.
    size_t pages_capacity
    size_t n_pages
    Index index
    Index coming
    Index old
    size_t n
    uint64_t secret

cdef bint table_reserve(Table* table, size_t extra) noexcept nogil
cdef void* table_add(Table* table, Key key, uint64_t hashed) noexcept nogil
cdef bint own_key(Key* key) noexcept nogil
cdef void release_key(Key* key) noexcept nogil
cdef void table_drop(Table* table, size_t number) noexcept nogil
cdef void table_free(Table* table) noexcept nogil


cdef inline Key* record_at(const Table* table, size_t number) noexcept nogil:
    return <Key*>(<char*>line_aligned(table.pages[number // PAGE]) + RECORD_BYTES * (number % PAGE))


cdef inline uint32_t slot_hash(const Table* table, uint64_t hashed) noexcept nogil:
    return mix(hashed ^ table.secret) >> 32


cdef inline size_t home_slot(const Index* index, uint32_t hashed) noexcept nogil:
    return hashed & ((<size_t>1 << index.bits) - 1)


cdef inline void prefetch_slot(const Table* table, uint64_t hashed) noexcept nogil:
    prefetch(table.index.slots + home_slot(&table.index, slot_hash(table, hashed)))


cdef inline void* index_find(
    const Table* table, const Index* index, const Key* key, uint64_t hashed, bint is_guess
) noexcept nogil:
    cdef uint32_t wanted = slot_hash(table, hashed)
    cdef size_t at = home_slot(index, wanted), mask = (<size_t>1 << index.bits) - 1
    cdef Key* record
    while index.slots[at].number:
        if index.slots[at].hash == wanted:
            record = record_at(table, index.slots[at].number - 1)
            if is_guess or (same_key(key, record) if key else key_hash(record) == hashed):
                return record
        at = (at + 1) & mask
    return NULL


cdef inline void* either_find(const Table* table, const Key* key, uint64_t hashed, bint is_guess) noexcept nogil:
    cdef void* record = index_find(table, &table.index, key, hashed, is_guess)
    if table.old.slots and record == NULL and home_slot(&table.old, slot_hash(table, hashed)) < table.old.end:
        return index_find(table, &table.old, key, hashed, is_guess)
    return record


cdef inline void* table_find(const Table* table, const Key* key, uint64_t hashed) noexcept nogil:
    """The table must not be empty. With no key, return the record of that hash."""
    return either_find(table, key, hashed, False)


cdef inline void* table_guess(const Table* table, uint64_t hashed) noexcept nogil:
    """Return a record that very probably has that hash, without reading it, or NULL if none has."""
    return either_find(table, NULL, hashed, True)


cdef inline size_t key_cost(const Key* key) noexcept nogil:
    return RECORD_BYTES + SLOT_BYTES + (key_length(key) + BLOCK_OVERHEAD if is_long(key) else 0)
