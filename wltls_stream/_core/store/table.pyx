from libc.string cimport memcpy, memset

from ..base.memory cimport allocate, grow, release, resize
from ..base.secret cimport hash_secret
from .keys cimport key_bytes, key_hash


cdef enum:
    SLOTS_A_STEP = 16384
    SLOTS_A_RECORD = 32  # This many more for each record that comes, so a move ends long before the index is full.


cdef inline void place(Index* index, Slot slot) noexcept nogil:
    cdef size_t mask = (<size_t>1 << index.bits) - 1, at = slot.hash & mask
    while index.slots[at].number:
        at = (at + 1) & mask
    index.slots[at] = slot


cdef void vacate(Index* index, size_t hole) noexcept nogil:
    cdef size_t mask = (<size_t>1 << index.bits) - 1, at = (hole + 1) & mask
    while index.slots[at].number:
        if (at - index.slots[at].hash) & mask >= (at - hole) & mask:
            index.slots[hole] = index.slots[at]
            hole = at
        at = (at + 1) & mask
    index.slots[hole].number = 0


cdef void empty_old(Table* table, size_t n_slots) noexcept nogil:
    cdef Index* old = &table.old
    cdef size_t last = old.end - 1
    while old.slots[last].number and last + 1 == <size_t>1 << old.bits:  # Those that wrapped around come back here.
        place(&table.index, old.slots[last])
        vacate(old, last)
    for _ in range(min(n_slots, old.end)):
        old.end -= 1
        if old.slots[old.end].number:
            place(&table.index, old.slots[old.end])
    if old.end == 0:
        release(old.slots)
        old.slots = NULL
        return
    old.slots[old.end].number = 0  # Every probe stops here.
    resize(<void**>&old.slots, (old.end + 1) * sizeof(Slot))  # Freeing it all at once would be a pause too.


cdef void go_on_moving(Table* table, size_t n_slots) noexcept nogil:
    cdef Index* coming = &table.coming
    cdef size_t n
    if coming.slots:
        n = min(2 * n_slots, (<size_t>1 << coming.bits) - coming.end)
        memset(coming.slots + coming.end, 0, n * sizeof(Slot))
        coming.end += n
        if coming.end == <size_t>1 << coming.bits:
            table.old, table.index = table.index, coming[0]
            coming.slots = NULL
    if table.old.slots:
        empty_old(table, n_slots)


cdef inline bint is_moving(const Table* table) noexcept nogil:
    return table.coming.slots or table.old.slots


cdef bint start_moving(Table* table, int bits) noexcept nogil:
    table.coming = Index(slots=<Slot*>allocate(sizeof(Slot) << bits), bits=bits, end=0)
    return table.coming.slots != NULL


cdef bint table_reserve(Table* table, size_t extra) noexcept nogil:
    cdef size_t n = table.n + extra, step = SLOTS_A_STEP + SLOTS_A_RECORD * extra
    cdef int bits = 4
    if n > MAX_RECORDS:
        return False
    if table.secret == 0:
        table.secret = hash_secret()
    if is_moving(table):
        go_on_moving(table, step)
    if not is_moving(table) and (table.index.slots == NULL or 5 * n > <size_t>3 << table.index.bits):
        while 5 * n > <size_t>3 << bits:
            bits += 1
        if not start_moving(table, bits):
            return False
        go_on_moving(table, step)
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
    place(&table.index, Slot(hash=slot_hash(table, hashed), number=table.n))
    return record


cdef Index* locate(Table* table, size_t number, size_t* at) noexcept nogil:
    """Find a record's slot, and return the index that has it."""
    cdef uint32_t hashed = slot_hash(table, key_hash(record_at(table, number)))
    cdef Index* index = &table.index
    at[0] = home_slot(index, hashed)
    while index.slots[at[0]].number != number + 1:
        if index.slots[at[0]].number:
            at[0] = (at[0] + 1) & ((<size_t>1 << index.bits) - 1)
        else:
            index = &table.old
            at[0] = home_slot(index, hashed)
    return index


cdef void table_drop(Table* table, size_t number) noexcept nogil:
    """It frees only the key. The last record takes over the number."""
    cdef size_t at
    cdef Index* index = locate(table, number, &at)
    vacate(index, at)
    release_key(record_at(table, number))
    table.n -= 1
    if number != table.n:
        index = locate(table, table.n, &at)
        index.slots[at].number = number + 1
        memcpy(record_at(table, number), record_at(table, table.n), RECORD_BYTES)
    while table.n_pages * PAGE >= table.n + 2 * PAGE:
        table.n_pages -= 1
        release(table.pages[table.n_pages])
    if not is_moving(table) and table.index.bits > 4 and 4 * table.n < <size_t>1 << table.index.bits:
        start_moving(table, table.index.bits - 1)  # On failure the table is merely roomy.
    if is_moving(table):
        go_on_moving(table, 8 * SLOTS_A_RECORD)


cdef void table_free(Table* table) noexcept nogil:
    cdef size_t i
    for i in range(table.n):
        release_key(record_at(table, i))
    for i in range(table.n_pages):
        release(table.pages[i])
    release(table.pages)
    release(table.index.slots)
    release(table.coming.slots)
    release(table.old.slots)
