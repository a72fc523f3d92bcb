# Many arrays in one allocation. Lay them out once with no block to learn the size, and then again in the block.

from .platform cimport GUARD_BYTES, line_aligned, poison


cdef struct Arena:
    char* start  # On a cache line, or NULL while measuring.
    size_t used


cdef inline void* take(Arena* arena, size_t n, size_t item_size) noexcept nogil:
    """An array of exactly n items, which starts on a cache line."""
    cdef size_t first = arena.used, end = first + n * item_size
    arena.used = <size_t>line_aligned(<void*>(end + GUARD_BYTES))
    if arena.start == NULL:
        return NULL
    poison(arena.start + end, arena.used - end)
    return arena.start + first


cdef inline void* take_loose(Arena* arena, size_t n, size_t item_size) noexcept nogil:
    """The same with a vector of slack, for kernels that load or store sixteen items from any place."""
    return take(arena, n + 16, item_size)
