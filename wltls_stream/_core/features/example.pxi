# Seals an example, which sorts its features by their hashes. Two fast sorts handle distinct hashes, and qsort the rest.

cdef enum:
    MAX_BUCKET_BITS = 12
    MAX_COUNTED = 16  # Sorting by counting is quadratic, and is the fastest up to this many entries.


cdef bint example_reserve(Example* example, size_t n) noexcept nogil:
    if n < example.capacity:
        return True
    n += n // 2 + 16
    if not (
        resize(<void**>&example.items, n * sizeof(Item))
        and resize(<void**>&example.entries, n * sizeof(Entry))
        and resize(<void**>&example.unordered, n * sizeof(Entry))
    ):
        return False
    example.capacity = n
    return True


cdef int compare_entries(const void* first, const void* second) noexcept nogil:
    cdef const Entry* a = <const Entry*>first
    cdef const Entry* b = <const Entry*>second
    if a.hash != b.hash:
        return -1 if a.hash < b.hash else 1
    return (a.value > b.value) - (a.value < b.value)


cdef bint sort_by_counting(const Entry* source, Py_ssize_t n, Entry* target) noexcept nogil:
    """Put each entry at its rank, which is the number of smaller hashes. Return False if two hashes are equal."""
    cdef Py_ssize_t i, j, rank, rank_sum = 0
    for i in range(n):
        rank = 0
        for j in range(n):
            rank += identity(source[j].hash) < identity(source[i].hash)
        target[rank] = source[i]
        rank_sum += rank
    return 2 * rank_sum == n * (n - 1)  # A tie lowers the sum of the ranks.


cdef bint sort_by_buckets(const Entry* source, Py_ssize_t n, Entry* target) noexcept nogil:
    """Bucket by the hashes' top bits, then sort by insertion. Return False if two are equal, or too many are close."""
    cdef uint32_t starts[(1 << MAX_BUCKET_BITS) + 1]
    cdef int bits = min(highest_bit(n) + 2, <int>MAX_BUCKET_BITS), shift = 64 - bits
    cdef Py_ssize_t i, j, moves_left = 4 * n
    memset(starts, 0, ((1 << bits) + 1) * sizeof(uint32_t))
    for i in range(n):
        starts[(source[i].hash >> shift) + 1] += 1
    for i in range(1 << bits):
        starts[i + 1] += starts[i]
    for i in range(n):
        target[starts[source[i].hash >> shift]] = source[i]
        starts[source[i].hash >> shift] += 1
    for i in range(1, n):
        if identity(target[i - 1].hash) < identity(target[i].hash):
            continue
        entry = target[i]
        j = i
        while j and identity(target[j - 1].hash) > identity(entry.hash):
            target[j] = target[j - 1]
            j -= 1
        target[j] = entry
        moves_left -= i - j
        if moves_left < 0 or j and identity(target[j - 1].hash) == identity(entry.hash):
            return False
    return True


cdef void example_seal(Example* example, const uint8_t* text) noexcept nogil:
    """Turn the items into sorted entries, adding up the values of equal hashes. `text` has the long keys' bytes."""
    cdef Entry* entries = example.entries
    cdef Py_ssize_t i, n = example.n_items
    cdef Key key
    cdef bint has_integer_key = False
    for i in range(n):
        key = example.items[i].key
        if is_long(&key):
            key.low += <size_t>text
        example.unordered[i] = Entry(
            hash=key_hash(&key), value=example.items[i].value, word=IS_WORD, is_id_like=is_id_like(&key)
        )
        has_integer_key |= key_kind(&key) == INTEGER
    example.n, example.has_integer_key = n, has_integer_key
    if (sort_by_counting if n <= MAX_COUNTED else sort_by_buckets)(example.unordered, n, entries):
        return
    memcpy(entries, example.unordered, n * sizeof(Entry))
    qsort(entries, n, sizeof(Entry), compare_entries)
    example.n = 0
    for i in range(n):
        if example.n and identity(entries[example.n - 1].hash) == identity(entries[i].hash):
            example.n -= 1
            entries[i].value = max(-DBL_MAX, min(DBL_MAX, entries[example.n].value + entries[i].value))
        entries[example.n] = entries[i]
        example.n += entries[i].value != 0


cdef void example_free(Example* example) noexcept nogil:
    release(example.items)
    release(example.entries)
    release(example.unordered)
    release(example.text.data)
