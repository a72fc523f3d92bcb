# Operations on thirty-two 16-bit integers, and on the running sums of their dot products. simd_i16.h defines them.

from libc.stdint cimport int8_t, int16_t, int32_t


cdef extern from "kernels/simd_i16.h" nogil:
    ctypedef struct Shorts:
        pass

    ctypedef struct Sums:
        pass

    Shorts short_load(const int16_t* source)
    Shorts byte_load(const int8_t* source)  # It widens thirty-two bytes.
    Sums no_sums()
    Sums add_products(Sums sums, Shorts a, Shorts b)
    void store_totals(int32_t* target, Sums a, Sums b, Sums c, Sums d)  # It writes one total for each of the four.
    # This adds a * fraction / 32768, rounded, to the target, and saturates.
    void add_fraction(int16_t* target, Shorts a, int16_t fraction)
