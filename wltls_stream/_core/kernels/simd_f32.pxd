# Operations on a chunk, which is sixteen lanes of 32-bit floats or integers. simd_f32.h defines them.

from libc.stdint cimport int32_t, uint8_t


cdef extern from "kernels/simd_f32.h" nogil:
    ctypedef struct Floats:
        pass

    ctypedef struct Ints:
        pass

    Floats load(const float* source)
    void store(float* target, Floats a)
    Floats splat(float x)
    Floats add(Floats a, Floats b)
    Floats sub(Floats a, Floats b)
    Floats mul(Floats a, Floats b)
    Floats divide(Floats a, Floats b)
    Floats square_root(Floats a)
    Floats minimum(Floats a, Floats b)
    Floats maximum(Floats a, Floats b)
    # Each lane gets `yes` where a < b, or a == b, and otherwise `no`.
    Floats where_less(Floats a, Floats b, Floats yes, Floats no)
    Floats where_equal(Ints a, Ints b, Floats yes, Floats no)
    Floats where_bits(unsigned bits, Floats yes)  # The lanes whose bits are not set get 0.
    Floats load_alternate(const float* pairs, int which)  # It loads item 0 or item 1 of each of sixteen pairs.
    Floats pick(const float* table, Ints indices)  # It looks up sixteen floats by the indices' low four bits.
    float least(Floats a)  # The minimum over the lanes.
    float total(Floats a)  # The sum over the lanes.

    Ints int_load(const int32_t* source)
    Ints load_bytes(const uint8_t* source)
    void int_store(int32_t* target, Ints a)
    Ints int_splat(int32_t x)
    Ints lane_numbers()
    Ints int_add(Ints a, Ints b)
    Ints int_sub(Ints a, Ints b)
    Ints int_mul(Ints a, Ints b)
    Ints int_and(Ints a, Ints b)
    Ints shift_left(Ints a, int bits)
    Ints shift_right(Ints a, int bits)
    Ints int_minimum(Ints a, Ints b)
    Ints int_where_less(Ints a, Ints b, Ints yes, Ints no)
    Ints count_if_less(Ints counts, Ints a, Ints b)  # It adds 1 where a < b.
    int32_t int_least(Ints a)

    Floats as_floats(Ints a)  # These two keep the bits.
    Ints as_ints(Floats a)
    Floats to_floats(Ints a)  # This converts the values.

    # These return one bit for each lane.
    unsigned less_bits(Floats a, Floats b)
    unsigned int_less_bits(Ints a, Ints b)
    unsigned int_equal_bits(Ints a, Ints b)
    unsigned flag_bits(const uint8_t* flags, int mask, int unwanted)  # It tests flags & mask != unwanted.

    # This writes the lanes whose bits are set side by side. It may overwrite all sixteen items.
    void pack(int32_t* target, Ints a, unsigned bits)


cdef enum:  # Masks with one bit for each lane.
    ALL_LANES = 0xFFFF
    LAST_LANE = 0x8000  # Setting it makes `lowest_bit` safe on a mask that may be empty.


cdef inline Py_ssize_t chunks_for(Py_ssize_t n) noexcept nogil:
    return (n + 15) >> 4


cdef inline unsigned first_lanes(Py_ssize_t n) noexcept nogil:
    return <unsigned>ALL_LANES if n >= 16 else (1u << n) - 1


cdef inline Floats where_first(Py_ssize_t n, Floats yes, Floats no) noexcept nogil:
    """Return `yes` in the first n lanes, and `no` in the others."""
    return where_less(to_floats(lane_numbers()), splat(n), yes, no)


cdef inline Floats negate(Floats a) noexcept nogil:
    return sub(splat(0), a)


cdef inline Floats clamp(Floats a, float limit) noexcept nogil:
    return maximum(minimum(a, splat(limit)), splat(-limit))


cdef inline Floats multiply_add(Floats a, Floats b, float c) noexcept nogil:
    """Return a * b + c. It rounds twice, because not every instruction set has a fused form."""
    return add(mul(a, b), splat(c))


cdef inline void accumulate(float* target, Floats a) noexcept nogil:
    store(target, add(load(target), a))
