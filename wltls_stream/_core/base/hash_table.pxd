# A hash table of records, each of which fills one cache line and starts with its key. This file has the look-ups, and
# base.pxd has the operations that change a table.

from libc.stdint cimport uint32_t, uint64_t

from .keys cimport Key, is_long, key_hash, key_length, same_key
from .maths cimport mix
from .platform cimport line_aligned, prefetch
from .sizes cimport BLOCK_OVERHEAD


cdef enum:
    RECORD_BYTES = 64
    RECORDS_PER_PAGE = 128
    MAX_RECORDS = 1 << 30
    INDEX_BYTES_PER_RECORD = 33  # The most that a record's share of the slots and of the list of pages can be.
    SPARE_BYTES = 2 * RECORDS_PER_PAGE * RECORD_BYTES  # The most that a table holds in records that are not in use.

cdef struct Slot:
    uint32_t hash  # The record's `slot_hash`.
    uint32_t number  # The record's number plus one, or 0 in an empty slot.

cdef struct Index:  # It finds a record's number from its hash, by linear probing.
    Slot* slots
    int bits  # There are 2 ** bits slots.
    size_t end  # The slots before this one have been cleared in a next index, and are still to be moved in an old one.

# The index is resized a step at a time, so that no call waits for all of it. First `next_index` is cleared. Then it
# becomes `index`, and the slots of `old_index` move into it from the last to the first.
cdef struct HashTable:
    void** pages  # They hold the records, numbered from 0 to n - 1. Pages never move, so growth copies no record.
    size_t pages_capacity
    size_t n_pages
    Index index
    Index next_index
    Index old_index
    size_t n
    uint64_t seed  # A copy of `hash_seed()`.


cdef inline Key* record_at(const HashTable* table, size_t number) noexcept nogil:
    cdef char* page = <char*>line_aligned(table.pages[number // RECORDS_PER_PAGE])
    return <Key*>(page + RECORD_BYTES * (number % RECORDS_PER_PAGE))


cdef inline size_t n_slots(const Index* index) noexcept nogil:
    return <size_t>1 << index.bits


cdef inline uint32_t slot_hash(const HashTable* table, uint64_t hashed) noexcept nogil:
    return mix(hashed ^ table.seed) >> 32


cdef inline size_t home_slot(const Index* index, uint32_t hashed) noexcept nogil:
    return hashed & (n_slots(index) - 1)


cdef inline void prefetch_slot(const HashTable* table, uint64_t hashed) noexcept nogil:
    prefetch(table.index.slots + home_slot(&table.index, slot_hash(table, hashed)))


cdef inline void* find_in_index(
    const HashTable* table, const Index* index, const Key* key, uint64_t hashed, bint is_guess
) noexcept nogil:
    cdef uint32_t wanted = slot_hash(table, hashed)
    cdef size_t at = home_slot(index, wanted), mask = n_slots(index) - 1
    cdef Key* record
    while index.slots[at].number:
        if index.slots[at].hash == wanted:
            record = record_at(table, index.slots[at].number - 1)
            if is_guess or (same_key(key, record) if key else key_hash(record) == hashed):
                return record
        at = (at + 1) & mask
    return NULL


cdef inline void* find_in_both(const HashTable* table, const Key* key, uint64_t hashed, bint is_guess) noexcept nogil:
    """Look in the current index, and then in what is left of the old one."""
    cdef const Index* old = &table.old_index
    cdef void* record = find_in_index(table, &table.index, key, hashed, is_guess)
    if old.slots and record == NULL and home_slot(old, slot_hash(table, hashed)) < old.end:
        return find_in_index(table, old, key, hashed, is_guess)
    return record


cdef inline void* table_find(const HashTable* table, const Key* key, uint64_t hashed) noexcept nogil:
    """Return the key's record, or NULL. With no key, the hash alone must match. The table must not be empty."""
    return find_in_both(table, key, hashed, False)


cdef inline void* table_guess(const HashTable* table, uint64_t hashed) noexcept nogil:
    """Return a record that very probably has that hash, without reading it, or NULL if none has."""
    return find_in_both(table, NULL, hashed, True)


cdef inline size_t record_bytes(const Key* key) noexcept nogil:
    """Return what the budget counts for a record with this key."""
    return RECORD_BYTES + INDEX_BYTES_PER_RECORD + (key_length(key) + BLOCK_OVERHEAD if is_long(key) else 0)
