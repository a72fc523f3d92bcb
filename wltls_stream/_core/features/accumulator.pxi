# Adds up a record's features: `start_example`, and then for each column `open_column`, `add_feature` for each
# occurrence, and `close_column`.

cdef inline size_t home_slot(const Accumulator* accumulator, uint64_t hashed) noexcept nogil:
    return (identity(hashed) * accumulator.slot_seed >> 32) * accumulator.n_slots >> 32


cdef bint rebuild_slots(Accumulator* accumulator, size_t n_slots) noexcept nogil:
    """Put the entries in a hash table of that size, which is a power of two, and make room to fill half of it."""
    accumulator.has_failed = accumulator.has_failed or not (
        grow(<void**>&accumulator.slots, &accumulator.slots_capacity, n_slots * sizeof(uint32_t))
        and example_reserve(accumulator.example, n_slots // 2)
    )
    if accumulator.keeps_origins and not accumulator.has_failed:
        size = n_slots // 2 * sizeof(Origin)
        accumulator.has_failed = not grow(<void**>&accumulator.origins, &accumulator.origins_capacity, size)
    if accumulator.has_failed:
        return False
    accumulator.n_slots, accumulator.max_entries = n_slots, n_slots // 2
    memset(accumulator.slots, 0, n_slots * sizeof(uint32_t))
    for i in range(accumulator.example.n):
        at = home_slot(accumulator, accumulator.example.entries[i].hash)
        while accumulator.slots[at]:
            at = (at + 1) & (n_slots - 1)
        accumulator.slots[at] = i + 1
    return True


cdef void start_example(Accumulator* accumulator, Example* example, size_t expected_features) noexcept nogil:
    cdef size_t n_slots = 64
    accumulator.example, accumulator.has_failed, accumulator.slot_seed = example, False, hash_seed()
    example.n = accumulator.max_entries = 0
    while n_slots < 8 * min(expected_features, <size_t>256):  # A table this empty has few collisions to mispredict.
        n_slots *= 2
    rebuild_slots(accumulator, n_slots)


cdef inline void open_column(Accumulator* accumulator, uint64_t column_seed) noexcept nogil:
    accumulator.first_entry, accumulator.column_seed, accumulator.mass = accumulator.example.n, column_seed, 0


cdef inline int32_t add_feature(
    Accumulator* accumulator, int feature_type, uint64_t hashed, double mass, int32_t word=IS_WORD
) noexcept nogil:
    """Add to a feature's mass, and return its entry's index. A negative mass gives a negative value."""
    cdef Example* example = accumulator.example
    cdef Py_ssize_t n = example.n
    if n == accumulator.max_entries and not rebuild_slots(accumulator, 2 * accumulator.n_slots):
        return IS_WORD
    hashed = feature_hash(accumulator, feature_type, hashed)
    cdef size_t at = home_slot(accumulator, hashed)
    accumulator.mass += mass if mass > 0 else -mass
    while accumulator.slots[at]:
        if identity(example.entries[accumulator.slots[at] - 1].hash ^ hashed) == 0:
            example.entries[accumulator.slots[at] - 1].value += mass
            return accumulator.slots[at] - 1
        at = (at + 1) & (accumulator.n_slots - 1)
    accumulator.slots[at] = example.n = n + 1
    example.entries[n] = Entry(hash=hashed, value=mass, word=word, is_id_like=feature_type >= ID_LIKE)
    if accumulator.keeps_origins:
        accumulator.origins[n] = accumulator.origin
        accumulator.origins[n].type = feature_type % ID_LIKE
    return n


cdef void close_column(Accumulator* accumulator, double total_mass) noexcept nogil:
    """Scale the column's masses to that total, and turn them into values."""
    cdef Entry* entries = accumulator.example.entries
    cdef double scale = total_mass / accumulator.mass if accumulator.mass else 0
    for i in range(accumulator.first_entry, accumulator.example.n):
        entries[i].value = copysign(sqrt(fabs(entries[i].value) * scale), entries[i].value)
