# An array that starts on a cache line, and keeps its contents when it is resized.

from libc.string cimport memmove, memset

from .base cimport release, resize
from .platform cimport line_aligned
from .sizes cimport BLOCK_OVERHEAD


cdef struct AlignedBuffer:
    void* block  # The allocation, in which `start` is the first cache line.
    char* start
    size_t size  # In bytes.


cdef enum:
    BUFFER_OVERHEAD = 64 + BLOCK_OVERHEAD


cdef inline bint buffer_resize(AlignedBuffer* buffer, size_t size) noexcept nogil:
    """Resize the buffer, and leave any new part uninitialised."""
    cdef size_t offset = <size_t>buffer.start - <size_t>buffer.block
    if not resize(&buffer.block, size + 64):
        return False
    buffer.start = <char*>line_aligned(buffer.block)
    if buffer.start != <char*>buffer.block + offset:
        memmove(buffer.start, <char*>buffer.block + offset, min(buffer.size, size))
    buffer.size = size
    return True


cdef inline bint buffer_grow(AlignedBuffer* buffer, size_t size) noexcept nogil:
    """Make the buffer at least that large, and zero any new part."""
    cdef size_t before = buffer.size
    if size <= before:
        return True
    if not buffer_resize(buffer, size):
        return False
    memset(buffer.start + before, 0, size - before)
    return True


cdef inline void buffer_free(AlignedBuffer* buffer) noexcept nogil:
    release(buffer.block)
    buffer[0] = AlignedBuffer(block=NULL, start=NULL, size=0)
