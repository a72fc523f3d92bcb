from libc.string cimport memcpy, memset

from ..base.memory cimport allocate, allocate_zeroed, grow, release
from .keys cimport key_bytes, key_hash


cdef inline void place(Table* table, Slot slot) noexcept nogil:
    cdef size_t at = slot.hash >> (32 - table.bits), mask = (<size_t>1 << table.bits) - 1
    while table.slots[at].number:
        at = (at + 1) & mask
    table.slots[at] = slot


cdef bint rehash(Table* table, int bits) noexcept nogil:
    cdef Slot* old = table.slots
    cdef size_t at, n_old = <size_t>1 << table.bits if old else 0
    cdef Slot* slots = <Slot*>allocate_zeroed(sizeof(Slot) << bits)
    if slots == NULL:
        return False
    table.slots = slots
    table.bits = bits
    for at in range(n_old):
        if old[at].number:
            place(table, old[at])
    release(old)
    return True


cdef bint table_reserve(Table* table, size_t extra) noexcept nogil:
    cdef size_t n = table.n + extra
    cdef int bits = max(table.bits, 4)
    if n > MAX_RECORDS:
        return False
    while 5 * n > <size_t>3 << bits:
        bits += 1
    if bits != table.bits and not rehash(table, bits):
        return False
    while table.n_pages * PAGE < n:
        if not grow(<void**>&table.pages, &table.pages_capacity, (table.n_pages + 1) * sizeof(void*)):
            return False
        table.pages[table.n_pages] = allocate(PAGE * RECORD_BYTES + 64)
        if table.pages[table.n_pages] == NULL:
            return False
        table.n_pages += 1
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


cdef void* table_add(Table* table, Key key, uint64_t hashed) noexcept nogil:
    """Add a zeroed record that was reserved, and take over its key."""
    cdef Key* record = record_at(table, table.n)
    memset(record, 0, RECORD_BYTES)
    record[0] = key
    table.n += 1
    place(table, Slot(hash=hashed >> 32, number=table.n))
    return record


cdef size_t slot_of(const Table* table, size_t number) noexcept nogil:
    cdef size_t at = home_slot(table, key_hash(record_at(table, number)))
    while table.slots[at].number != number + 1:
        at = (at + 1) & ((<size_t>1 << table.bits) - 1)
    return at


cdef void table_drop(Table* table, size_t number) noexcept nogil:
    """It frees only the key. The last record takes over the number."""
    cdef size_t hole = slot_of(table, number), mask = (<size_t>1 << table.bits) - 1, at = (hole + 1) & mask
    while table.slots[at].number:
        if (at - (table.slots[at].hash >> (32 - table.bits))) & mask >= (at - hole) & mask:
            table.slots[hole] = table.slots[at]
            hole = at
        at = (at + 1) & mask
    table.slots[hole].number = 0
    release_key(record_at(table, number))
    table.n -= 1
    if number != table.n:
        table.slots[slot_of(table, table.n)].number = number + 1
        memcpy(record_at(table, number), record_at(table, table.n), RECORD_BYTES)
    while table.n_pages * PAGE >= table.n + 2 * PAGE:
        table.n_pages -= 1
        release(table.pages[table.n_pages])
    if table.bits > 4 and 4 * table.n <= mask:
        rehash(table, table.bits - 1)  # On failure the table is merely roomy.


cdef void table_free(Table* table) noexcept nogil:
    cdef size_t i
    for i in range(table.n):
        release_key(record_at(table, i))
    for i in range(table.n_pages):
        release(table.pages[i])
    release(table.pages)
    release(table.slots)
