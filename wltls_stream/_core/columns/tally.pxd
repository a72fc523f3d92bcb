# Collects one column's features. Each has a mass, and its value in the example is the root of that: so repeats are
# damped, and a column's length is known before they are added up.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..base.maths cimport mix
from ..store.example cimport Example, Item
from ..store.keys cimport HASHED, Key, short_key


cdef enum Form:  # What a feature is. It is part of the feature's key.
    WORD = 1
    PAIR
    GRAM
    WHOLE
    PLACE
    BIN
    WEEKDAY
    MONTH
    DAY
    HOUR
    TRUTH
    INNER
    INCIDENTAL = 16  # Is added where a repeat may differ by the feature. That makes its key a byte longer.

cdef struct Origin:  # What it takes to name a feature.
    uint8_t form
    Py_ssize_t cell
    Py_ssize_t start  # In the folded text. A gram may start before its word, or end after it.
    Py_ssize_t end
    Py_ssize_t first_end  # Of a pair's first word, or of a gram's word.
    Py_ssize_t last_start  # Of a pair's second word, or of a gram's word.
    double low  # A bin's ends, or a date's part.
    double high

cdef struct Tally:
    Example* example
    Py_ssize_t first  # The column's first item.
    uint64_t seed  # The column's.
    double mass
    uint32_t* slots  # A hash table of the column's items, by their places plus one.
    size_t slots_capacity
    size_t n_slots
    uint64_t secret
    bint has_failed  # For lack of memory.
    bint is_naming
    Origin origin  # Of the feature that is being added, while naming.
    Origin* origins  # For each item.
    size_t origins_capacity

cdef void open_column(Tally* tally, uint64_t seed, size_t expected) noexcept nogil
cdef bint make_room(Tally* tally) noexcept nogil
cdef void close_column(Tally* tally, double mass) noexcept nogil


cdef inline Key feature_key(const Tally* tally, int form, uint64_t hashed) noexcept nogil:
    return short_key(HASHED, mix(hashed ^ tally.seed) + form % INCIDENTAL, 0, 8 + form // INCIDENTAL)


cdef inline size_t first_slot(const Tally* tally, const Key* key) noexcept nogil:
    return (key.low * tally.secret >> 32) * tally.n_slots >> 32


cdef inline void count(Tally* tally, int form, uint64_t hashed, double mass) noexcept nogil:
    """A negative mass gives a negative value."""
    cdef Example* example = tally.example
    cdef Key key = feature_key(tally, form, hashed)
    cdef size_t n = example.n_items
    if (2 * (n - tally.first) >= tally.n_slots or n >= example.room or tally.is_naming) and not make_room(tally):
        return
    cdef size_t at = first_slot(tally, &key)
    tally.mass += mass if mass > 0 else -mass
    while tally.slots[at]:
        if example.items[tally.slots[at] - 1].key.low == key.low:
            example.items[tally.slots[at] - 1].value += mass
            return
        at = (at + 1) & (tally.n_slots - 1)
    tally.slots[at] = example.n_items = n + 1
    example.items[n] = Item(key=key, value=mass)
    if tally.is_naming:
        tally.origins[n] = tally.origin
        tally.origins[n].form = form % INCIDENTAL
