from libc.math cimport copysign, fabs, sqrt
from libc.string cimport memset

from ..base.memory cimport grow
from ..base.secret cimport hash_secret
from ..store.example cimport example_reserve


cdef bint use_slots(Tally* tally, size_t n_slots) noexcept nogil:
    cdef Py_ssize_t i
    cdef size_t at
    if not grow(<void**>&tally.slots, &tally.slots_capacity, 4 * n_slots):
        return False
    tally.n_slots = n_slots
    memset(tally.slots, 0, 4 * n_slots)
    for i in range(tally.first, tally.example.n_items):
        at = first_slot(tally, &tally.example.items[i].key)
        while tally.slots[at]:
            at = (at + 1) & (n_slots - 1)
        tally.slots[at] = i + 1
    return True


cdef void open_column(Tally* tally, uint64_t seed, size_t expected) noexcept nogil:
    cdef size_t n_slots = 16
    tally.first, tally.seed, tally.mass, tally.n_slots = tally.example.n_items, seed, 0, 0
    tally.secret = hash_secret()
    while n_slots < 4 * min(expected, <size_t>1024):
        n_slots *= 2
    tally.has_failed |= not use_slots(tally, n_slots)


cdef bint make_room(Tally* tally) noexcept nogil:
    """For one more feature."""
    cdef size_t n = tally.example.n_items
    tally.has_failed = tally.has_failed or not (
        (2 * (n - tally.first) < tally.n_slots or use_slots(tally, 2 * tally.n_slots))
        and example_reserve(tally.example, n + 1)
        and (not tally.is_naming or grow(<void**>&tally.origins, &tally.origins_capacity, (n + 1) * sizeof(Origin)))
    )
    return not tally.has_failed


cdef void close_column(Tally* tally, double mass) noexcept nogil:
    """Turn the masses into values, after scaling them to that total."""
    cdef Item* items = tally.example.items
    cdef double scale = mass / tally.mass if tally.mass else 0
    cdef Py_ssize_t i
    for i in range(tally.first, tally.example.n_items):
        items[i].value = copysign(sqrt(fabs(items[i].value) * scale), items[i].value)
