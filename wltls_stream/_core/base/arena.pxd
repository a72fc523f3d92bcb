# Many arrays in one allocation. Lay them out once with no block to learn the size, and then again in the block.

from .platform cimport GUARD_BYTES, line_aligned, poison


cdef struct Arena:
    char* start  # It lies on a cache line, or is NULL while the size is being measured.
    size_t used


# What the arrays of a workspace have room for.
cdef struct Capacity:
    int edges
    Py_ssize_t features  # Of one example, with the constant feature.
    Py_ssize_t classes  # On a shortlist, or in a ranking.
    bint has_vectors


cdef inline void* take(Arena* arena, size_t n, size_t item_size) noexcept nogil:
    """Return an array of exactly n items, which starts on a cache line."""
    cdef size_t first = arena.used, end = first + n * item_size
    arena.used = <size_t>line_aligned(<void*>(end + GUARD_BYTES))
    if arena.start == NULL:
        return NULL
    poison(arena.start + end, arena.used - end)
    return arena.start + first


cdef inline void* take_with_slack(Arena* arena, size_t n, size_t item_size) noexcept nogil:
    """Return an array with sixteen spare items, for kernels that load or store a whole chunk at any index."""
    return take(arena, n + 16, item_size)
