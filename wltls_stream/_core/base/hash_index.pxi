# The index of a hash table: linear probing, and resizing in small steps. `HashTable` describes the stages of a resize.

cdef inline void insert_slot(Index* index, Slot slot) noexcept nogil:
    cdef size_t mask = n_slots(index) - 1, at = slot.hash & mask
    while index.slots[at].number:
        at = (at + 1) & mask
    index.slots[at] = slot


cdef void remove_slot(Index* index, size_t hole) noexcept nogil:
    """Empty a slot, and shift back the later ones that a probe would otherwise no longer reach."""
    cdef size_t mask = n_slots(index) - 1, at = (hole + 1) & mask
    while index.slots[at].number:
        if (at - index.slots[at].hash) & mask >= (at - hole) & mask:
            index.slots[hole] = index.slots[at]
            hole = at
        at = (at + 1) & mask
    index.slots[hole].number = 0


cdef Index* locate_slot(HashTable* table, size_t number, size_t* at) noexcept nogil:
    """Return the index that has this record's slot, and set `at` to that slot."""
    cdef uint32_t hashed = slot_hash(table, key_hash(record_at(table, number)))
    cdef Index* index = &table.index
    at[0] = home_slot(index, hashed)
    while index.slots[at[0]].number != number + 1:
        if index.slots[at[0]].number:
            at[0] = (at[0] + 1) & (n_slots(index) - 1)
        else:
            index = &table.old_index
            at[0] = home_slot(index, hashed)
    return index


cdef inline bint is_resizing(const HashTable* table) noexcept nogil:
    return table.next_index.slots or table.old_index.slots


cdef bint start_resize(HashTable* table, int bits) noexcept nogil:
    table.next_index = Index(slots=<Slot*>allocate(sizeof(Slot) << bits), bits=bits, end=0)
    return table.next_index.slots != NULL


cdef void continue_resize(HashTable* table, size_t step) noexcept nogil:
    """Clear up to twice `step` slots of the next index. Once all are clear, move up to `step` slots of the old one."""
    cdef Index* next_index = &table.next_index
    if next_index.slots:
        n = min(2 * step, n_slots(next_index) - next_index.end)
        memset(next_index.slots + next_index.end, 0, n * sizeof(Slot))
        next_index.end += n
        if next_index.end == n_slots(next_index):
            table.old_index, table.index = table.index, next_index[0]
            next_index.slots = NULL
    if table.old_index.slots:
        move_old_slots(table, step)


cdef void move_old_slots(HashTable* table, size_t step) noexcept nogil:
    """Move the last `step` slots of the old index into the current one, and free their memory."""
    cdef Index* old = &table.old_index
    cdef size_t last = old.end - 1
    # No probe may wrap around a shortened index. Removing the very last slot pulls back those that did, one by one.
    while old.slots[last].number and last + 1 == n_slots(old):
        insert_slot(&table.index, old.slots[last])
        remove_slot(old, last)
    for _ in range(min(step, old.end)):
        old.end -= 1
        if old.slots[old.end].number:
            insert_slot(&table.index, old.slots[old.end])
    if old.end == 0:
        release(old.slots)
        old.slots = NULL
        return
    old.slots[old.end].number = 0  # This empty slot stops every probe.
    resize(<void**>&old.slots, (old.end + 1) * sizeof(Slot))  # Freeing a large index at once would cause a pause too.
