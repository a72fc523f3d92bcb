# All of the core's memory comes from Python's raw allocator, which needs no GIL and which tracemalloc sees.

cdef extern from "Python.h" nogil:
    void* PyMem_RawMalloc(size_t size)
    void* PyMem_RawCalloc(size_t count, size_t size)
    void* PyMem_RawRealloc(void* block, size_t size)
    void PyMem_RawFree(void* block)

cdef extern from * nogil:
    """
    #if defined(__GLIBC__)
    #include <malloc.h>
    #else
    #define malloc_trim(spare) ((void)0)
    #endif
    """
    void malloc_trim(size_t spare)

cdef long successes_left = -1  # While it is -1, no allocation is made to fail.


def fail_after(long successes):
    """Let that many allocations succeed and make all later ones fail, for tests. Passing -1 ends the failures."""
    global successes_left
    successes_left = successes


cdef inline bint must_fail() noexcept nogil:
    global successes_left
    if successes_left > 0:
        successes_left -= 1
        return False
    return successes_left == 0


cdef void* allocate(size_t size) noexcept nogil:
    return NULL if must_fail() else PyMem_RawMalloc(size)


cdef void* allocate_zeroed(size_t size) noexcept nogil:
    return NULL if must_fail() else PyMem_RawCalloc(size, 1)


cdef bint resize(void** block, size_t size) noexcept nogil:
    """Reallocate the block, or leave it as it was and return False."""
    cdef void* moved = NULL if must_fail() else PyMem_RawRealloc(block[0], size)
    if moved != NULL:
        block[0] = moved
    return moved != NULL


cdef bint grow(void** block, size_t* capacity, size_t size) noexcept nogil:
    """Make room for `size` bytes, with half as much again to spare."""
    if size <= capacity[0] and block[0] != NULL:
        return True
    size += size // 2 + 64
    if not resize(block, size):
        return False
    capacity[0] = size
    return True


cdef void release(void* block) noexcept nogil:
    PyMem_RawFree(block)


cdef void return_free_pages() noexcept nogil:
    """Give free pages back to the system. Until it is asked, glibc keeps those in the middle of its heap."""
    malloc_trim(0)


cdef bint own_key(Key* key) noexcept nogil:
    """Give a long key its own copy of its bytes."""
    if not is_long(key):
        return True
    cdef void* copy = allocate(key_length(key))
    if copy == NULL:
        return False
    key.low = <size_t>memcpy(copy, key_bytes(key), key_length(key))
    return True


cdef void release_key(Key* key) noexcept nogil:
    if is_long(key):
        release(<void*>key_bytes(key))
