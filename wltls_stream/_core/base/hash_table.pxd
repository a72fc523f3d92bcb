# A hash table of records, each of which starts with its 64-bit hash. This file has the look-ups, and base.pxd has the
# operations that change a table.
#
# Records are numbered in the order of their arrival, and a removed one is replaced by the last. Only the index depends
# on the process's secret seed, so everything that goes by the records' numbers is the same in every process.

from libc.stdint cimport uint32_t, uint64_t

from .maths cimport mix


cdef enum:
    PAGE_BYTES = 8192
    MAX_RECORDS = 1 << 30
    INDEX_BYTES_PER_RECORD = 14  # The budget counts this for a record's share of the slots and of the list of pages.
    SPARE_BYTES = 2 * PAGE_BYTES  # The most that a table holds in records that are not in use.


# It finds a record's number from its hash, by linear probing. A slot's low `bits` bits have the number plus one, or 0
# if the slot is empty. Its other bits are a tag from the hash, which saves reading most records that do not match.
cdef struct Index:
    uint32_t* slots
    int bits  # There are 2 ** bits slots.


# The index is resized a step at a time, so that no call waits for all of it. `index` serves the look-ups until
# `next_index` has every record.
cdef struct HashTable:
    char** pages  # They hold the records. Pages never move, so growth copies no record.
    size_t pages_capacity
    size_t n_pages
    size_t record_size
    size_t n
    Index index
    Index next_index
    size_t n_in_next  # The records with lower numbers are in `next_index`.
    uint64_t seed  # A copy of `hash_seed()`.


cdef inline void* record_at(const HashTable* table, size_t number, size_t record_size) noexcept nogil:
    """Return a record. Callers give the record's size as a constant, which spares a division."""
    cdef size_t per_page = PAGE_BYTES // record_size
    return table.pages[number // per_page] + record_size * (number % per_page)


cdef inline uint32_t slot_mask(const Index* index) noexcept nogil:
    return (1u << index.bits) - 1


cdef inline uint32_t scramble(const HashTable* table, uint64_t hashed) noexcept nogil:
    """Return the bits that give a record its home slot, from the top, and then its tag."""
    return mix(hashed ^ table.seed) >> 32


cdef inline uint32_t home_slot(const Index* index, uint32_t scrambled) noexcept nogil:
    return scrambled >> (32 - index.bits)


cdef inline void* probe(
    const HashTable* table, uint32_t scrambled, uint64_t hashed, size_t record_size, bint is_guess
) noexcept nogil:
    """Return the record with that hash, or NULL. A guess goes by the tag alone, and reads no record."""
    cdef const Index* index = &table.index
    cdef uint32_t at = home_slot(index, scrambled), mask = slot_mask(index), tag = scrambled << index.bits
    cdef void* record
    while index.slots[at]:
        if index.slots[at] ^ tag <= mask:
            record = record_at(table, (index.slots[at] & mask) - 1, record_size)
            if is_guess or (<const uint64_t*>record)[0] == hashed:
                return record
        at = (at + 1) & mask
    return NULL


cdef inline void* table_find(const HashTable* table, uint64_t hashed, size_t record_size) noexcept nogil:
    return probe(table, scramble(table, hashed), hashed, record_size, False) if table.n else NULL
