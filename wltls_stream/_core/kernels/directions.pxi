# Between a standardised vector and its direction, in shorts or in bytes.

cdef inline int32_t rounded(float x) noexcept nogil:
    cdef float rounder = 12582912.0
    return <int32_t>((x + rounder) - rounder)


cdef inline int16_t saturated(int32_t x) noexcept nogil:
    return <int16_t>max(<int32_t>-32768, min(x, <int32_t>32767))


cdef float dot_floats(const float* a, const float* b, size_t stride) noexcept nogil:
    cdef Floats even = splat(0), odd = splat(0)
    cdef Py_ssize_t i
    for i in range(0, <Py_ssize_t>stride, 32):
        even = add(even, mul(load(a + i), load(b + i)))
        odd = add(odd, mul(load(a + i + 16), load(b + i + 16)))
    return total(add(even, odd))


cdef inline float unit_for(float squares, float lift, int32_t whole_squares) noexcept nogil:
    """It makes up for the rounding, so that a direction's length is 1 and its distance from itself is 0."""
    return lift / lift_height() * sqrtf(squares / whole_squares) if whole_squares else 0


cdef void aim(Point* point, size_t stride) noexcept nogil:
    """Find the direction of `point.standard`."""
    cdef const float* standard = point.standard
    cdef int16_t* shorts = point.shorts
    cdef float squares = dot_floats(standard, standard, stride)
    cdef float inverse = <float>1 / sqrtf(squares + lift_height() * lift_height()), scale = inverse * <float>4096
    cdef int32_t whole_squares = 0
    cdef size_t i
    for i in range(stride):
        shorts[i] = rounded(standard[i] * scale)
        whole_squares += shorts[i] * shorts[i]
    point.lift = lift_height() * inverse
    point.unit = unit_for(squares, point.lift, whole_squares)


cdef void encode(const float* standard, size_t stride, Kept* kept) noexcept nogil:
    cdef int8_t* code = bytes_of(kept)
    cdef float squares = dot_floats(standard, standard, stride)
    cdef Floats lowest = splat(-1e-6)
    cdef int32_t whole_squares = 0
    cdef Py_ssize_t i
    for i in range(0, <Py_ssize_t>stride, 16):
        lowest = minimum(lowest, minimum(load(standard + i), sub(splat(0), load(standard + i))))
    cdef float scale = <float>-127 / least(lowest)
    for i in range(<Py_ssize_t>stride):
        code[i] = rounded(standard[i] * scale)
        whole_squares += code[i] * code[i]
    kept.lift = lift_height() / sqrtf(squares + lift_height() * lift_height())
    kept.unit = unit_for(squares, kept.lift, whole_squares)


cdef void decode(const Kept* kept, size_t stride, Point* point, bint with_standard) noexcept nogil:
    cdef const int8_t* code = bytes_of(kept)
    cdef int16_t* shorts = point.shorts
    cdef float* standard = point.standard
    cdef int16_t factor = max(1, min(<int>(4096 * kept.unit), 32))
    cdef float scale = kept.unit * lift_height() / kept.lift
    cdef size_t i
    for i in range(stride):
        shorts[i] = code[i] * factor
    for i in range(stride if with_standard else 0):
        standard[i] = code[i] * scale
    point.unit, point.lift = kept.unit / factor, kept.lift


cdef void lean(Space* space, int32_t owner, float sign) noexcept nogil:
    """Add its mean's part to a class's vector, or with a sign of -1 take exactly that out again."""
    cdef const float* mean = mean_of(space, owner)
    cdef int16_t* weights = weights_of(space, owner)
    cdef float share = sign * mean_share() * profile_of(space, owner).mean_unit, scale = share * <float>WEIGHT_UNITS
    cdef size_t i
    for i in range(space.stride):
        weights[i] = saturated(weights[i] + rounded(mean[i] * scale))
    bias_of(space, owner)[0] += share * lift_height()
