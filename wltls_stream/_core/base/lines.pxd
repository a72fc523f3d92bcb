# An array that starts on a cache line, and can grow without any change to what it holds.

from libc.string cimport memmove, memset

from .memory cimport BLOCK_OVERHEAD, release, resize
from .platform cimport line_aligned


cdef struct Lines:
    void* block
    char* start
    size_t size

cdef enum:
    LINES_OVERHEAD = 64 + BLOCK_OVERHEAD


cdef inline bint lines_resize(Lines* lines, size_t size) noexcept nogil:
    """A new part holds anything."""
    cdef size_t offset = <size_t>lines.start - <size_t>lines.block
    if not resize(&lines.block, size + 64):
        return False
    lines.start = <char*>line_aligned(lines.block)
    if lines.start != <char*>lines.block + offset:
        memmove(lines.start, <char*>lines.block + offset, min(lines.size, size))
    lines.size = size
    return True


cdef inline bint lines_grow(Lines* lines, size_t size) noexcept nogil:
    """The new part is zeroed."""
    cdef size_t before = lines.size
    if size <= before:
        return True
    if not lines_resize(lines, size):
        return False
    memset(lines.start + before, 0, size - before)
    return True


cdef inline void lines_free(Lines* lines) noexcept nogil:
    release(lines.block)
    lines[0] = Lines(block=NULL, start=NULL, size=0)
