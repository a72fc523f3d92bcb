# Adding records to a hash table, and removing them. Only `table_reserve` can fail.

cdef enum:
    MIN_INDEX_BITS = 4
    # Each call takes a resize this many slots further, which ends it long before the index is full.
    SLOTS_PER_RESERVE = 16384
    SLOTS_PER_NEW_RECORD = 32
    SLOTS_PER_REMOVAL = 256


cdef inline bint is_overloaded(size_t n_records, int bits) noexcept nogil:
    """Return whether so many records would fill more than three fifths of an index of 2 ** bits slots."""
    return 5 * n_records > <size_t>3 << bits


cdef bint table_reserve(HashTable* table, size_t extra) noexcept nogil:
    """Make room for `extra` more records."""
    cdef size_t n = table.n + extra, step = SLOTS_PER_RESERVE + SLOTS_PER_NEW_RECORD * extra
    cdef int bits = MIN_INDEX_BITS
    if n > MAX_RECORDS:
        return False
    if table.seed == 0:
        table.seed = hash_seed()
    if is_resizing(table):
        continue_resize(table, step)
    if not is_resizing(table) and (table.index.slots == NULL or is_overloaded(n, table.index.bits)):
        while is_overloaded(n, bits):
            bits += 1
        if not start_resize(table, bits):
            return False
        continue_resize(table, step)
    while table.n_pages * RECORDS_PER_PAGE < n:
        if not grow(<void**>&table.pages, &table.pages_capacity, (table.n_pages + 1) * sizeof(void*)):
            return False
        table.pages[table.n_pages] = allocate(RECORDS_PER_PAGE * RECORD_BYTES + 64)  # With room to start on a line.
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


cdef void* table_add(HashTable* table, Key key, uint64_t hashed) noexcept nogil:
    """Add a zeroed record in room that was reserved. It takes over the key, which must own its bytes."""
    cdef Key* record = record_at(table, table.n)
    memset(record, 0, RECORD_BYTES)
    record[0] = key
    table.n += 1
    insert_slot(&table.index, Slot(hash=slot_hash(table, hashed), number=table.n))
    return record


cdef void table_remove(HashTable* table, size_t number) noexcept nogil:
    """Remove a record and free its key, but nothing else that it points to. The last record takes over its number."""
    cdef size_t at
    cdef Index* index = locate_slot(table, number, &at)
    remove_slot(index, at)
    release_key(record_at(table, number))
    table.n -= 1
    if number != table.n:
        index = locate_slot(table, table.n, &at)
        index.slots[at].number = number + 1
        memcpy(record_at(table, number), record_at(table, table.n), RECORD_BYTES)
    while table.n_pages * RECORDS_PER_PAGE >= table.n + 2 * RECORDS_PER_PAGE:
        table.n_pages -= 1
        release(table.pages[table.n_pages])
    if not is_resizing(table) and table.index.bits > MIN_INDEX_BITS and 4 * table.n < n_slots(&table.index):
        start_resize(table, table.index.bits - 1)  # If this fails, the index merely stays larger than it need be.
    if is_resizing(table):
        continue_resize(table, SLOTS_PER_REMOVAL)


cdef void table_free(HashTable* table) noexcept nogil:
    for i in range(table.n):
        release_key(record_at(table, i))
    for i in range(table.n_pages):
        release(table.pages[i])
    release(table.pages)
    release(table.index.slots)
    release(table.next_index.slots)
    release(table.old_index.slots)
