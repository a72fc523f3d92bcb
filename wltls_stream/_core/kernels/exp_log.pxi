# exp and log of a chunk of sixteen floats, to about six digits.

cdef enum:
    ROUNDER = 3 << 22  # Adding this to a float leaves the nearest integer in the low bits of the sum.
    MANTISSA_BITS = 23
    ROOT_HALF_BITS = 0x3F3504F3  # The bits of the float sqrt(1/2).
    MAX_EXPONENT = 60  # A softmax clamps its differences of scores to this.


cdef inline Floats chunk_exp(Floats x, bint as_difference) noexcept nogil:
    """Return exp(x), or exp(-x) - exp(x), for |x| < 80. With x = n ln 2 + r, both come from one series in r."""
    cdef Floats rounder = splat(ROUNDER)
    cdef Floats shifted = add(mul(x, splat(1.44269504)), rounder)
    cdef Floats r = sub(x, mul(sub(shifted, rounder), splat(0.693147181))), z = mul(r, r)
    cdef Floats even = multiply_add(z, multiply_add(z, splat(0.04191721), 0.49998995), 1)
    cdef Floats odd = mul(r, multiply_add(z, multiply_add(z, splat(0.00836322), 0.16666569), 1))
    cdef Ints exponent = shift_left(int_sub(as_ints(shifted), as_ints(rounder)), MANTISSA_BITS)
    cdef Floats rising = as_floats(int_add(as_ints(add(even, odd)), exponent))
    if as_difference:
        return sub(as_floats(int_sub(as_ints(sub(even, odd)), exponent)), rising)
    return rising


cdef inline Floats chunk_log(Floats x) noexcept nogil:
    """Return ln x for a positive, normal x, by a series in a mantissa between sqrt(1/2) and sqrt(2)."""
    cdef Ints exponent = shift_right(int_sub(as_ints(x), int_splat(ROOT_HALF_BITS)), MANTISSA_BITS)
    cdef Floats mantissa = as_floats(int_sub(as_ints(x), shift_left(exponent, MANTISSA_BITS)))
    cdef Floats s = divide(sub(mantissa, splat(1)), add(mantissa, splat(1))), z = mul(s, s)
    cdef Floats series = multiply_add(z, multiply_add(z, multiply_add(z, splat(2. / 7), 2. / 5), 2. / 3), 2)
    return add(mul(to_floats(exponent), splat(0.693147181)), mul(s, series))


cdef void scaled_logs(float* values, Py_ssize_t n, float factor) noexcept nogil:
    """Replace each value with `factor` times its logarithm. The array must have room for whole chunks."""
    for i in range(0, n, 16):
        store(values + i, mul(chunk_log(maximum(load(values + i), splat(1e-30))), splat(factor)))
