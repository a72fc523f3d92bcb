from libc.stdint cimport int8_t, int16_t, int32_t


cdef extern from "kernels/shorts.h" nogil:
    ctypedef struct Shorts:
        pass

    ctypedef struct Sums:
        pass

    Shorts short_load(const int16_t* source)
    Shorts byte_load(const int8_t* source)
    Sums no_sums()
    Sums add_products(Sums sums, Shorts a, Shorts b)
    void store_totals(int32_t* target, Sums a, Sums b, Sums c, Sums d)
    void add_fraction(int16_t* target, Shorts a, int16_t fraction)  # a * fraction / 32768, rounded. It saturates.
