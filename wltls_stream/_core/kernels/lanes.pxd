from libc.stdint cimport int32_t, uint8_t


cdef extern from "kernels/lanes.h" nogil:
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
    Floats where_less(Floats a, Floats b, Floats yes, Floats no)
    Floats where_equal(Ints a, Ints b, Floats yes, Floats no)
    Floats where_bits(unsigned bits, Floats yes)  # 0 in the other lanes.
    Floats load_alternate(const float* pairs, int which)  # The first or the second of sixteen pairs.
    Floats pick(const float* table, Ints places)  # From sixteen floats, by the places' low four bits.
    float least(Floats a)
    float total(Floats a)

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
    Ints count_if_less(Ints counts, Ints a, Ints b)  # Adds 1 where a < b.
    int32_t int_least(Ints a)

    Floats as_floats(Ints a)  # The same bits.
    Ints as_ints(Floats a)
    Floats to_floats(Ints a)  # The same values.

    # These answer with one bit for each lane.
    unsigned less_bits(Floats a, Floats b)
    unsigned int_less_bits(Ints a, Ints b)
    unsigned int_equal_bits(Ints a, Ints b)
    unsigned flag_bits(const uint8_t* flags, int mask, int unwanted)  # flags & mask != unwanted

    # Write the chosen lanes side by side. It may overwrite all sixteen places.
    void pack(int32_t* target, Ints a, unsigned bits)


cdef inline unsigned first_lanes(Py_ssize_t n) noexcept nogil:
    return 0xFFFF if n >= 16 else (1u << n) - 1


cdef inline Floats clamp(Floats a, float limit) noexcept nogil:
    return maximum(minimum(a, splat(limit)), splat(-limit))


cdef inline Floats scaled_sum(Floats a, Floats b, float c) noexcept nogil:
    """a * b + c, the step of a polynomial."""
    return add(mul(a, b), splat(c))


cdef inline void accumulate(float* target, Floats a) noexcept nogil:
    store(target, add(load(target), a))
