# Bit operations, prefetching and processor features, which platform.h defines for each compiler.

cdef extern from "base/platform.h" nogil:
    void prefetch(const void* address)
    int lowest_bit(unsigned bits)
    int lowest_long_bit(unsigned long long bits)
    int highest_bit(unsigned bits)
    int count_bits(unsigned bits)
    const size_t GUARD_BYTES  # The gap between the arrays of an arena. It is 0 except under AddressSanitizer.
    void poison(const void* address, size_t size)  # It makes AddressSanitizer report any access to those bytes.
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    bint cpu_likes_avx512()  # It is true where AVX-512 is faster than AVX2.


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    """Round up to whole chunks of sixteen lanes."""
    return (n + 15) & ~15


cdef inline void* line_aligned(const void* address) noexcept nogil:
    """Round up to the start of a cache line."""
    return <void*>((<size_t>address + 63) & ~<size_t>63)


cdef inline void prefetch_bytes(const void* address, size_t size) noexcept nogil:
    cdef size_t line
    for line in range((size + 63) // 64):
        prefetch(<const char*>address + 64 * line)
