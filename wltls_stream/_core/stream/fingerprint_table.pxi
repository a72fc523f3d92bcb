# Finding and adding entries of the fingerprint table, and changing its size.

cdef size_t BUCKETS_SPLIT_PER_EXAMPLE = 1024, SMALL_TABLE = 2048


cdef inline int find_entries(const FingerprintTable* table, uint64_t fingerprint, uint64_t** found) noexcept nogil:
    """Point `found`, which has room for a bucket, at the fingerprint's entries, and return how many there are."""
    cdef int i, n = 0
    if table.size == 0 or fingerprint == 0:
        return 0
    cdef uint64_t* bucket = bucket_of(table, fingerprint)
    for i in range(BUCKET):
        found[n] = bucket + i
        n += ((bucket[i] ^ fingerprint) >> FINGERPRINT_SHIFT == 0) & (bucket[i] != 0)
    return min(n, <int>MAX_LABEL_KEYS)


cdef inline uint64_t new_entry(uint64_t fingerprint, int32_t label_key) noexcept nogil:
    cdef uint64_t top = fingerprint >> FINGERPRINT_SHIFT << FINGERPRINT_SHIFT
    return top | <uint64_t>label_key << LABEL_KEY_SHIFT | CAME_LAST | 1


cdef inline void insert_entry(FingerprintTable* table, uint64_t entry) noexcept nogil:
    """Replace the bucket's rarest entry. The fingerprint picks among equals, so no slot is always the one to go."""
    cdef uint64_t* bucket = bucket_of(table, entry)
    cdef int i, slot, first = (entry >> FINGERPRINT_SHIFT) % BUCKET, rarest = first
    for i in range(1, BUCKET):
        slot = (first + i) % BUCKET
        rarest = slot if count_in(bucket[slot]) < count_in(bucket[rarest]) else rarest
    table.used += bucket[rarest] == 0
    bucket[rarest] = entry


cdef void count_fingerprint(FingerprintTable* table, uint64_t fingerprint, int32_t label_key) noexcept nogil:
    """Count one more example with that fingerprint and label key.

    If the fingerprint has too many keys, its rarest goes. The other keys' counts are halved if this key came last time
    too, so that a correction soon wins, or if the counts are at their limit. Halving removes another key only
    once this key's own count is at its limit.
    """
    cdef uint64_t* found[BUCKET]
    cdef uint64_t* own = NULL
    cdef uint64_t* rarest = NULL
    cdef int i, count, total = 0, n = find_entries(table, fingerprint, found)
    for i in range(n):
        count = count_in(found[i][0])
        total += count
        if label_key_in(found[i][0]) == label_key:
            own = found[i]
        elif rarest == NULL or count < count_in(rarest[0]):
            rarest = found[i]
    cdef bint halves = own != NULL and (own[0] & CAME_LAST != 0 or total >= MAX_COUNT)
    for i in range(n):
        found[i][0] &= ~<uint64_t>CAME_LAST
        count = count_in(found[i][0])
        if halves and found[i] != own and (count > 1 or count_in(own[0]) == MAX_COUNT):
            found[i][0] = found[i][0] - (count + 1) // 2 if count > 1 else 0
            table.used -= found[i][0] == 0
    if own:
        own[0] = (own[0] | CAME_LAST) + (count_in(own[0]) < MAX_COUNT)
    elif n == MAX_LABEL_KEYS:
        rarest[0] = new_entry(fingerprint, label_key)
    elif table.size and fingerprint:
        insert_entry(table, new_entry(fingerprint, label_key))


cdef bint fingerprints_reserve(FingerprintTable* table, size_t size) noexcept nogil:
    """Make room for so many entries, and change none."""
    return 8 * size <= table.buffer.size or buffer_resize(&table.buffer, 8 * size)


cdef size_t wanted_size(const FingerprintTable* table, size_t max_bytes) noexcept nogil:
    """Return twice the table's size if it is crowded and may grow, and otherwise its size.

    A large table is crowded at a half. A small one can afford to be emptier, so that its buckets hardly ever overflow.
    """
    cdef size_t doubled = max(2 * table.size, <size_t>BUCKET)
    if (4 if table.size < SMALL_TABLE else 2) * table.used < table.size or table.unsplit:
        return table.size
    return doubled if doubled <= MAX_FINGERPRINTS and fingerprint_bytes(doubled) <= max_bytes else table.size


cdef void split_buckets(FingerprintTable* table, size_t n_buckets) noexcept nogil:
    cdef uint64_t old[BUCKET]
    for _ in range(min(n_buckets, table.unsplit)):
        table.unsplit -= 1
        memcpy(old, fingerprint_entries(table) + BUCKET * table.unsplit, sizeof(old))
        memset(fingerprint_entries(table) + 2 * BUCKET * table.unsplit, 0, 2 * sizeof(old))
        for i in range(BUCKET):
            if old[i]:
                bucket_of(table, old[i])[i] = old[i]


cdef void grow_fingerprints(FingerprintTable* table, size_t max_bytes) noexcept nogil:
    """Take one step of the table's growth. `wanted_size` must have been reserved."""
    cdef size_t size = wanted_size(table, max_bytes)
    if size > table.size:
        if table.size == 0:
            memset(fingerprint_entries(table), 0, 8 * BUCKET)
        table.unsplit, table.size = table.size // BUCKET, size
    split_buckets(table, BUCKETS_SPLIT_PER_EXAMPLE)


cdef void halve_fingerprints(FingerprintTable* table) noexcept nogil:
    """Join each two neighbouring buckets. It works in place, so that it cannot fail."""
    cdef uint64_t both[2 * BUCKET]
    split_buckets(table, table.unsplit)
    table.size, table.used = table.size // 2 if table.size > BUCKET else 0, 0
    for bucket in range(table.size // BUCKET):
        memcpy(both, fingerprint_entries(table) + 2 * BUCKET * bucket, sizeof(both))
        memset(fingerprint_entries(table) + BUCKET * bucket, 0, 8 * BUCKET)
        for i in range(2 * BUCKET):
            if both[i]:
                insert_entry(table, both[i])
    if table.size:
        buffer_resize(&table.buffer, 8 * table.size)
    else:
        buffer_free(&table.buffer)


cdef void clear_fingerprints(FingerprintTable* table) noexcept nogil:
    buffer_free(&table.buffer)
    table.size = table.used = table.unsplit = 0


cdef size_t drop_entries(uint64_t* entries, size_t n, int32_t label_key) noexcept nogil:
    cdef size_t i, n_dropped = 0
    for i in range(n):
        if label_key_in(entries[i]) == label_key and entries[i]:
            entries[i] = 0
            n_dropped += 1
    return n_dropped


cdef void drop_label_key(FingerprintTable* table, int32_t label_key) noexcept nogil:
    cdef size_t gap = BUCKET * table.unsplit  # So many entries are unsplit, and as many after them are not in use.
    if table.size:
        table.used -= drop_entries(fingerprint_entries(table), gap, label_key)
        table.used -= drop_entries(fingerprint_entries(table) + 2 * gap, table.size - 2 * gap, label_key)
