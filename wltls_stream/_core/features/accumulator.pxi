# Adds up the features of one column at a time: `open_column`, `add_feature` for each occurrence, and `close_column`.

cdef inline size_t home_slot(const Accumulator* accumulator, const Key* key) noexcept nogil:
    return (key.low * accumulator.slot_seed >> 32) * accumulator.n_slots >> 32


cdef bint rebuild_slots(Accumulator* accumulator, size_t n_slots) noexcept nogil:
    """Put the current column's items in a hash table of that size, which is a power of two."""
    if not grow(<void**>&accumulator.slots, &accumulator.slots_capacity, n_slots * sizeof(uint32_t)):
        return False
    accumulator.n_slots = n_slots
    memset(accumulator.slots, 0, n_slots * sizeof(uint32_t))
    for i in range(accumulator.first_item, accumulator.example.n_items):
        at = home_slot(accumulator, &accumulator.example.items[i].key)
        while accumulator.slots[at]:
            at = (at + 1) & (n_slots - 1)
        accumulator.slots[at] = i + 1
    return True


cdef inline bint is_half_full(const Accumulator* accumulator) noexcept nogil:
    return 2 * <size_t>(accumulator.example.n_items - accumulator.first_item) >= accumulator.n_slots


cdef bint reserve_feature(Accumulator* accumulator) noexcept nogil:
    """Make room for one more feature, or set `has_failed` and return False."""
    cdef size_t n = accumulator.example.n_items + 1
    cdef bint has_room = not accumulator.has_failed
    if has_room and is_half_full(accumulator):
        has_room = rebuild_slots(accumulator, 2 * accumulator.n_slots)
    has_room = has_room and example_reserve(accumulator.example, n)
    if has_room and accumulator.keeps_origins:
        has_room = grow(<void**>&accumulator.origins, &accumulator.origins_capacity, n * sizeof(Origin))
    accumulator.has_failed = not has_room
    return has_room


cdef void open_column(Accumulator* accumulator, uint64_t column_seed, size_t expected_features) noexcept nogil:
    cdef size_t n_slots = 16
    accumulator.first_item, accumulator.column_seed = accumulator.example.n_items, column_seed
    accumulator.mass, accumulator.n_slots, accumulator.slot_seed = 0, 0, hash_seed()
    while n_slots < 4 * min(expected_features, <size_t>1024):
        n_slots *= 2
    accumulator.has_failed |= not rebuild_slots(accumulator, n_slots)


cdef inline void add_feature(Accumulator* accumulator, int feature_type, uint64_t hashed, double mass) noexcept nogil:
    """Add to a feature's mass. A negative mass gives a negative value."""
    cdef Example* example = accumulator.example
    cdef Key key = feature_key(accumulator, feature_type, hashed)
    cdef size_t n = example.n_items
    if is_half_full(accumulator) or n >= example.capacity or accumulator.keeps_origins:
        if not reserve_feature(accumulator):
            return
    cdef size_t at = home_slot(accumulator, &key)
    accumulator.mass += mass if mass > 0 else -mass
    while accumulator.slots[at]:
        if example.items[accumulator.slots[at] - 1].key.low == key.low:
            example.items[accumulator.slots[at] - 1].value += mass
            return
        at = (at + 1) & (accumulator.n_slots - 1)
    accumulator.slots[at] = example.n_items = n + 1
    example.items[n] = Item(key=key, value=mass)
    if accumulator.keeps_origins:
        accumulator.origins[n] = accumulator.origin
        accumulator.origins[n].type = feature_type % ID_LIKE


cdef void close_column(Accumulator* accumulator, double total_mass) noexcept nogil:
    """Scale the column's masses to that total, and turn them into values."""
    cdef Item* items = accumulator.example.items
    cdef double scale = total_mass / accumulator.mass if accumulator.mass else 0
    for i in range(accumulator.first_item, accumulator.example.n_items):
        items[i].value = copysign(sqrt(fabs(items[i].value) * scale), items[i].value)
