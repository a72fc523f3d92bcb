# The one allocator. tracemalloc sees it, and a test can make it fail.

from .platform cimport highest_bit


cdef enum:
    BLOCK_OVERHEAD = 16  # What malloc adds to a block. The budget counts it.

cdef void* allocate(size_t size) noexcept nogil
cdef void* allocate_zeroed(size_t size) noexcept nogil
cdef bint resize(void** block, size_t size) noexcept nogil
cdef bint grow(void** block, size_t* capacity, size_t size) noexcept nogil
cdef void release(void* block) noexcept nogil
cdef void return_free_pages() noexcept nogil


cdef inline unsigned capacity_for(unsigned n) noexcept nogil:
    """Round up to 1, 2, 3, 4, 6, 8, 12, 16 and so on.

    Capacity follows from the count alone, so a loaded model has the same size as the one that was saved.
    """
    if n <= 4:
        return n
    cdef unsigned step = 1u << (highest_bit(n - 1) - 1)
    return (n + step - 1) & ~(step - 1)
