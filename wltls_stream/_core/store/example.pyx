from libc.float cimport DBL_MAX
from libc.stdint cimport uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..base.memory cimport release, resize
from ..base.platform cimport highest_bit
from .keys cimport compare_keys, is_long, key_hash


cdef enum:
    MOST_BUCKET_BITS = 12
    MOST_RANKED = 16


cdef bint example_reserve(Example* example, size_t n) noexcept nogil:
    if n < example.room:
        return True
    n += n // 2 + 16
    if not (
        resize(<void**>&example.items, n * sizeof(Item))
        and resize(<void**>&example.entries, n * sizeof(Entry))
        and resize(<void**>&example.unordered, n * sizeof(Entry))
    ):
        return False
    example.room = n
    return True


cdef int compare_entries(const void* first, const void* second) noexcept nogil:
    cdef const Entry* a = <const Entry*>first
    cdef const Entry* b = <const Entry*>second
    if a.hash != b.hash:
        return -1 if a.hash < b.hash else 1
    return compare_keys(&a.key, &b.key) or (a.value > b.value) - (a.value < b.value)


cdef bint order_by_counting(const Entry* source, Py_ssize_t n, Entry* target) noexcept nogil:
    """Each entry's place is the number of smaller hashes. Returns False if two are equal."""
    cdef Py_ssize_t i, j, place, places = 0
    for i in range(n):
        place = 0
        for j in range(n):
            place += source[j].hash < source[i].hash
        target[place] = source[i]
        places += place
    return 2 * places == n * (n - 1)


cdef bint order_by_buckets(const Entry* source, Py_ssize_t n, Entry* target) noexcept nogil:
    """Hashes are uniform, so their top bits leave little to sort. Returns False if two are equal, or too many near."""
    cdef uint32_t starts[(1 << MOST_BUCKET_BITS) + 1]
    cdef int bits = min(highest_bit(n) + 2, <int>MOST_BUCKET_BITS), shift = 64 - bits
    cdef Py_ssize_t i, j, moves_left = 4 * n
    cdef Entry entry
    memset(starts, 0, (4 << bits) + 4)
    for i in range(n):
        starts[(source[i].hash >> shift) + 1] += 1
    for i in range(1 << bits):
        starts[i + 1] += starts[i]
    for i in range(n):
        target[starts[source[i].hash >> shift]] = source[i]
        starts[source[i].hash >> shift] += 1
    for i in range(1, n):
        if target[i - 1].hash < target[i].hash:
            continue
        entry = target[i]
        j = i
        while j and target[j - 1].hash > entry.hash:
            target[j] = target[j - 1]
            j -= 1
        target[j] = entry
        moves_left -= i - j
        if moves_left < 0 or j and target[j - 1].hash == entry.hash:
            return False
    return True


cdef void example_seal(Example* example, const uint8_t* text) noexcept nogil:
    """Turn the items into ordered entries. The values of equal hashes are added up."""
    cdef Entry* entries = example.entries
    cdef Py_ssize_t i, n = example.n_items
    cdef Key key
    for i in range(n):
        key = example.items[i].key
        if is_long(&key):
            key.low += <size_t>text
        example.unordered[i] = Entry(key=key, hash=key_hash(&key), value=example.items[i].value)
    example.n = n
    if (order_by_counting if n <= MOST_RANKED else order_by_buckets)(example.unordered, n, entries):
        return
    memcpy(entries, example.unordered, n * sizeof(Entry))
    qsort(entries, n, sizeof(Entry), compare_entries)
    example.n = 0
    for i in range(n):
        if example.n and entries[example.n - 1].hash == entries[i].hash:
            example.n -= 1
            entries[i].value = max(-DBL_MAX, min(DBL_MAX, entries[example.n].value + entries[i].value))
        entries[example.n] = entries[i]
        example.n += entries[i].value != 0


cdef void example_free(Example* example) noexcept nogil:
    release(example.items)
    release(example.entries)
    release(example.unordered)
    release(example.text.data)
