# Turns a standardised vector z into its direction, which is (z, BIAS_COORDINATE) at unit length. A direction that is
# being scored is quantized to 16-bit integers, and a stored exemplar to bytes. Strides are multiples of 32.

cdef enum:
    DIRECTION_UNITS = 4096  # A quantized direction has about this length.
    MAX_BYTE = 127
    MAX_BYTE_FACTOR = 32  # It takes the largest byte to about DIRECTION_UNITS.
    MAX_SHORT = 32767


cdef inline int32_t rounded(float x) noexcept nogil:
    """Round to the nearest integer in a way that compilers vectorise."""
    return <int32_t>((x + <float>ROUNDER) - <float>ROUNDER)


cdef inline int16_t saturated(int32_t x) noexcept nogil:
    return <int16_t>max(-<int32_t>MAX_SHORT - 1, min(x, <int32_t>MAX_SHORT))


cdef float dot_floats(const float* a, const float* b, size_t stride) noexcept nogil:
    cdef Floats even = splat(0), odd = splat(0)
    for i in range(0, <Py_ssize_t>stride, 32):
        even = add(even, mul(load(a + i), load(b + i)))
        odd = add(odd, mul(load(a + i + 16), load(b + i + 16)))
    return total(add(even, odd))


cdef inline float length_with_bias(float squares) noexcept nogil:
    return sqrtf(squares + tuning.BIAS_COORDINATE * tuning.BIAS_COORDINATE)


cdef inline float quantized_scale(float squares, float bias, int32_t quantized_squares) noexcept nogil:
    """Return the scale that gives a direction the length 1 despite rounding, so that its distance from itself is 0."""
    return bias / tuning.BIAS_COORDINATE * sqrtf(squares / quantized_squares) if quantized_squares else 0


cdef void normalize_quantize(Direction* direction, size_t stride) noexcept nogil:
    """Fill in the rest of a direction from its z."""
    cdef const float* z = direction.z
    cdef int16_t* quantized = direction.quantized
    cdef float squares = dot_floats(z, z, stride)
    cdef float inverse = <float>1 / length_with_bias(squares), factor = inverse * <float>DIRECTION_UNITS
    cdef int32_t quantized_squares = 0
    for i in range(stride):
        quantized[i] = rounded(z[i] * factor)
        quantized_squares += quantized[i] * quantized[i]
    direction.bias = tuning.BIAS_COORDINATE * inverse
    direction.scale = quantized_scale(squares, direction.bias, quantized_squares)


cdef void encode_exemplar(const float* z, size_t stride, Exemplar* exemplar) noexcept nogil:
    """Store the direction of z in bytes, scaled so that the largest magnitude is MAX_BYTE."""
    cdef int8_t* quantized = bytes_of(exemplar)
    cdef float squares = dot_floats(z, z, stride)
    cdef Floats lowest = splat(-1e-6)  # It becomes the largest magnitude, negated.
    cdef int32_t quantized_squares = 0
    for i in range(0, <Py_ssize_t>stride, 16):
        lowest = minimum(lowest, minimum(load(z + i), negate(load(z + i))))
    cdef float factor = -<float>MAX_BYTE / least(lowest)
    for i in range(<Py_ssize_t>stride):
        quantized[i] = rounded(z[i] * factor)
        quantized_squares += quantized[i] * quantized[i]
    exemplar.bias = tuning.BIAS_COORDINATE / length_with_bias(squares)
    exemplar.scale = quantized_scale(squares, exemplar.bias, quantized_squares)


cdef void decode_exemplar(const Exemplar* exemplar, size_t stride, Direction* direction, bint with_z) noexcept nogil:
    """Turn an exemplar back into a direction that can be scored, and into z too if that is asked for."""
    cdef const int8_t* stored = bytes_of(exemplar)
    cdef int16_t* quantized = direction.quantized
    cdef float* z = direction.z
    cdef int16_t factor = max(1, min(<int>(<float>DIRECTION_UNITS * exemplar.scale), <int>MAX_BYTE_FACTOR))
    cdef float to_z = exemplar.scale * tuning.BIAS_COORDINATE / exemplar.bias
    for i in range(stride):
        quantized[i] = stored[i] * factor
    if with_z:
        for i in range(stride):
            z[i] = stored[i] * to_z
    direction.scale, direction.bias = exemplar.scale / factor, exemplar.bias


cdef void add_mean_direction(DenseIndex* index, int32_t class_id, float sign) noexcept nogil:
    """Add MEAN_WEIGHT times the direction of a class's mean to its weights. A sign of -1 takes exactly that out."""
    cdef const float* mean = mean_of(index, class_id)
    cdef int16_t* weights = weights_of(index, class_id)
    cdef float factor = sign * tuning.MEAN_WEIGHT * prototype_of(index, class_id).mean_scale
    cdef float to_units = factor * <float>WEIGHT_UNITS
    for i in range(index.stride):
        weights[i] = saturated(weights[i] + rounded(mean[i] * to_units))
    bias_of(index, class_id)[0] += factor * tuning.BIAS_COORDINATE
