# Adding and removing the records of a hash table, and resizing its index a step at a time.

cdef enum:
    MIN_INDEX_BITS = 4
    RECORDS_PER_STEP = 2048
    RECORDS_PER_CHANGE = 32  # So many more move for each record that comes or goes, so a resize ends in good time.


cdef inline uint32_t scrambled_at(const HashTable* table, size_t number) noexcept nogil:
    return scramble(table, (<const uint64_t*>record_at(table, number, table.record_size))[0])


cdef inline void index_insert(Index* index, uint32_t scrambled, size_t number) noexcept nogil:
    cdef uint32_t at = home_slot(index, scrambled)
    while index.slots[at]:
        at = (at + 1) & slot_mask(index)
    index.slots[at] = scrambled << index.bits | (number + 1)


cdef uint32_t slot_of(const HashTable* table, const Index* index, size_t number) noexcept nogil:
    cdef uint32_t at = home_slot(index, scrambled_at(table, number))
    while index.slots[at] & slot_mask(index) != number + 1:
        at = (at + 1) & slot_mask(index)
    return at


cdef void index_remove(const HashTable* table, Index* index, size_t number) noexcept nogil:
    """Empty a record's slot, and move back any later slot whose search would now stop at the hole."""
    cdef uint32_t mask = slot_mask(index), hole = slot_of(table, index, number), at = (hole + 1) & mask, home
    while index.slots[at]:
        home = home_slot(index, scrambled_at(table, (index.slots[at] & mask) - 1))
        if (at - home) & mask >= (at - hole) & mask:
            index.slots[hole], hole = index.slots[at], at
        at = (at + 1) & mask
    index.slots[hole] = 0


cdef bint start_resize(HashTable* table, int bits) noexcept nogil:
    table.next_index = Index(slots=<uint32_t*>allocate_zeroed(sizeof(uint32_t) << bits), bits=bits)
    table.n_in_next = 0
    return table.next_index.slots != NULL


cdef void continue_resize(HashTable* table, size_t n_records) noexcept nogil:
    """Put so many more records into the next index, and switch to it once it has them all."""
    cdef size_t number, end = min(table.n_in_next + n_records, table.n)
    cdef Index* index = &table.next_index
    if index.slots == NULL:
        return
    for number in range(table.n_in_next, end):
        prefetch(index.slots + home_slot(index, scrambled_at(table, min(number + 16, end - 1))))
        index_insert(index, scrambled_at(table, number), number)
    table.n_in_next = end
    if end == table.n:
        release(table.index.slots)
        table.index = index[0]
        index.slots, table.n_in_next = NULL, 0


cdef inline bint is_crowded(int bits, size_t n) noexcept nogil:
    return 10 * n > <size_t>7 << bits


cdef bint table_reserve(HashTable* table, size_t extra, size_t record_size) noexcept nogil:
    """Make room for so many more records."""
    cdef size_t n = table.n + extra, step = RECORDS_PER_STEP + RECORDS_PER_CHANGE * extra
    cdef int bits = MIN_INDEX_BITS
    if n > MAX_RECORDS:
        return False
    table.seed, table.record_size = hash_seed(), record_size
    continue_resize(table, step)
    if table.next_index.slots == NULL and (table.index.slots == NULL or is_crowded(table.index.bits, n)):
        while is_crowded(bits, n):
            bits += 1
        if not start_resize(table, bits):
            return False
        continue_resize(table, step)
    while table.n_pages * (PAGE_BYTES // record_size) < n:
        if not grow(<void**>&table.pages, &table.pages_capacity, (table.n_pages + 1) * sizeof(char*)):
            return False
        table.pages[table.n_pages] = <char*>allocate(PAGE_BYTES)
        if table.pages[table.n_pages] == NULL:
            return False
        table.n_pages += 1
    return True


cdef void* table_add(HashTable* table, uint64_t hashed) noexcept nogil:
    """Add a record that was reserved, and return it with all but its hash zeroed."""
    cdef void* record = memset(record_at(table, table.n, table.record_size), 0, table.record_size)
    (<uint64_t*>record)[0] = hashed
    index_insert(&table.index, scramble(table, hashed), table.n)
    table.n += 1
    return record


cdef void table_remove(HashTable* table, size_t number) noexcept nogil:
    """Remove a record, and give its number to the last one."""
    cdef size_t last = table.n - 1, size = table.record_size
    index_remove(table, &table.index, number)
    if number < table.n_in_next:
        index_remove(table, &table.next_index, number)
    if number != last:  # During a resize the next index does not have the last record yet.
        table.index.slots[slot_of(table, &table.index, last)] -= last - number
        memcpy(record_at(table, number, size), record_at(table, last, size), size)
        if number < table.n_in_next:
            index_insert(&table.next_index, scrambled_at(table, number), number)
    table.n = last
    while table.n_pages * (PAGE_BYTES // size) >= table.n + 2 * (PAGE_BYTES // size):
        table.n_pages -= 1
        release(table.pages[table.n_pages])
    if table.next_index.slots == NULL and table.index.bits > MIN_INDEX_BITS:
        if 10 * table.n < <size_t>3 << table.index.bits:
            start_resize(table, table.index.bits - 1)  # If this fails, the index is only larger than it need be.
    continue_resize(table, RECORDS_PER_CHANGE)


cdef void table_free(HashTable* table) noexcept nogil:
    for i in range(table.n_pages):
        release(table.pages[i])
    release(table.pages)
    release(table.index.slots)
    release(table.next_index.slots)
