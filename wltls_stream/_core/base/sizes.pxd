# How the size of a block follows from what it holds.

from .platform cimport highest_bit


cdef enum:
    BLOCK_OVERHEAD = 16  # The budget counts this much for what malloc adds to a block.


cdef inline unsigned capacity_for(unsigned n) noexcept nogil:
    """Round up to 1, 2, 3, 4, 6, 8, 12, 16 and so on.

    Capacity follows from the count alone, so a loaded model has the same size as the one that was saved.
    """
    if n <= 4:
        return n
    cdef unsigned step = 1u << (highest_bit(n - 1) - 1)
    return (n + step - 1) & ~(step - 1)
