# exp and log on sixteen lanes, to about six digits.

cdef inline Floats lanes_exp(Floats x, bint as_difference) noexcept nogil:
    """exp(x), or exp(-x) - exp(x), for |x| < 80. With x = n ln 2 + r, both come from one series in r."""
    cdef Floats rounder = splat(12582912.0)  # Adding 1.5 * 2 ** 23 leaves the nearest integer in the low bits.
    cdef Floats shifted = add(mul(x, splat(1.44269504)), rounder)
    cdef Floats r = sub(x, mul(sub(shifted, rounder), splat(0.693147181))), z = mul(r, r)
    cdef Floats even = scaled_sum(z, scaled_sum(z, splat(0.04191721), 0.49998995), 1)
    cdef Floats odd = mul(r, scaled_sum(z, scaled_sum(z, splat(0.00836322), 0.16666569), 1))
    cdef Ints exponent = shift_left(int_sub(as_ints(shifted), as_ints(rounder)), 23)
    cdef Floats rising = as_floats(int_add(as_ints(add(even, odd)), exponent))
    if as_difference:
        return sub(as_floats(int_sub(as_ints(sub(even, odd)), exponent)), rising)
    return rising


cdef inline Floats lanes_log(Floats x) noexcept nogil:
    """For a positive, normal x."""
    cdef Ints exponent = shift_right(int_sub(as_ints(x), int_splat(0x3F3504F3)), 23)
    cdef Floats mantissa = as_floats(int_sub(as_ints(x), shift_left(exponent, 23)))
    cdef Floats s = divide(sub(mantissa, splat(1)), add(mantissa, splat(1))), z = mul(s, s)
    cdef Floats series = scaled_sum(z, scaled_sum(z, scaled_sum(z, splat(2. / 7), 2. / 5), 2. / 3), 2)
    return add(mul(to_floats(exponent), splat(0.693147181)), mul(s, series))
