# Compares a quantized direction with the classes' linear weights and with their exemplars, four rows at a time.

cdef enum:
    PREFETCH_DISTANCE = 2048  # In bytes of exemplars.

ctypedef fused Quantized:
    int8_t
    int16_t


cdef inline Shorts load_quantized(const Quantized* source) noexcept nogil:
    if Quantized is int8_t:
        return byte_load(source)
    else:
        return short_load(source)


cdef inline void four_dots(
    const Quantized** rows, const int16_t* query, Py_ssize_t stride, int32_t* dots
) noexcept nogil:
    cdef Sums a = no_sums(), b = a, c = a, d = a
    cdef Shorts part
    for i in range(0, stride, 32):
        part = short_load(query + i)
        a = add_products(a, part, load_quantized(rows[0] + i))
        b = add_products(b, part, load_quantized(rows[1] + i))
        c = add_products(c, part, load_quantized(rows[2] + i))
        d = add_products(d, part, load_quantized(rows[3] + i))
    store_totals(dots, a, b, c, d)


cdef void linear_scores(
    const DenseIndex* index, const Direction* direction, const int32_t* classes, Py_ssize_t n, float* scores
) noexcept nogil:
    """Write the dot product of the direction with each class's weights. `scores` must have room for whole chunks."""
    cdef const int16_t* rows[4]
    cdef int32_t dots[16]
    cdef float biases[16]
    cdef int32_t class_id
    cdef Floats scale = splat(direction.scale / <float>WEIGHT_UNITS), bias = splat(direction.bias)
    int_store(dots, int_splat(0))
    store(biases, splat(0))
    for first in range(0, n, 16):
        for at in range(0, min(n - first, 16), 4):
            for i in range(4):
                class_id = classes[min(first + at + i, n - 1)]
                rows[i], biases[at + i] = weights_of(index, class_id), bias_of(index, class_id)[0]
            four_dots[int16_t](rows, direction.quantized, index.stride, dots + at)
        store(scores + first, add(mul(to_floats(int_load(dots)), scale), mul(load(biases), bias)))


cdef void step_class_weights(
    DenseIndex* index, const Direction* direction, const int32_t* classes, int n, float lr
) noexcept nogil:
    """Take a softmax gradient step for the first class against the others. There may be at most 32 classes."""
    cdef float exp_scores[32]
    cdef float error, highest = -INFINITY, normaliser = 0
    cdef float to_fraction = direction.scale * <float>(32768.0 * <int>WEIGHT_UNITS)  # `add_fraction` divides by 32768.
    cdef int16_t fraction
    cdef int16_t* weights
    linear_scores(index, direction, classes, n, exp_scores)
    for i in range(n):
        highest = max(highest, exp_scores[i])
    for i in range(0, n, 16):
        store(exp_scores + i, chunk_exp(clamp(sub(load(exp_scores + i), splat(highest)), MAX_EXPONENT), False))
    for i in range(n):
        normaliser += exp_scores[i]
    for i in range(n):
        error = <float>(i == 0) - exp_scores[i] / normaliser
        if error > tuning.MIN_PROTOTYPE_ERROR or error < -tuning.MIN_PROTOTYPE_ERROR:
            weights = weights_of(index, classes[i])
            fraction = rounded(max(-<float>MAX_SHORT, min(lr * error * to_fraction, <float>MAX_SHORT)))
            for j in range(0, <Py_ssize_t>index.stride, 32):
                add_fraction(weights + j, short_load(direction.quantized + j), fraction)
            bias_of(index, classes[i])[0] += lr * error * direction.bias


cdef NeighborStats neighbor_stats(
    const DenseIndex* index, const Direction* direction, const Prototype* prototype, int skip
) noexcept nogil:
    """Summarise the squared distances to a class's exemplars, except the one in slot `skip`. There must be another."""
    cdef const int8_t* rows[4]
    cdef int32_t dots[16]
    cdef float scales[16]
    cdef float biases[16]
    cdef const Exemplar* exemplar
    cdef Py_ssize_t first, at, i, n = prototype.n_exemplars, size = sizeof(Exemplar) + index.stride
    cdef Floats cosines, distances, kernel, slots, zero = splat(0), one = splat(1)
    cdef Floats absent = splat(1e3)  # A lane with no exemplar gets this distance. Real ones are at most 4.
    cdef Floats nearest = absent, second = absent, nearest_slots = zero  # Each lane keeps its own two nearest.
    cdef Floats pow2 = zero, pow6 = zero, cauchy = zero, width = splat(cauchy_width(index.bandwidth))
    int_store(dots, int_splat(0))
    store(scales, one)
    store(biases, one)
    for first in range(0, n, 16):
        for at in range(0, min(n - first, 16), 4):
            if (first + at + 4) * size + PREFETCH_DISTANCE < n * size:
                prefetch_bytes(prototype.exemplars + (first + at) * size + PREFETCH_DISTANCE, 4 * size)
            for i in range(4):
                exemplar = exemplar_at(index, prototype, min(first + at + i, n - 1))
                rows[i], scales[at + i], biases[at + i] = bytes_of(exemplar), exemplar.scale, exemplar.bias
            four_dots[int8_t](rows, direction.quantized, index.stride, dots + at)
        cosines = mul(mul(to_floats(int_load(dots)), load(scales)), splat(direction.scale))
        cosines = add(cosines, mul(load(biases), splat(direction.bias)))
        distances = multiply_add(maximum(sub(one, cosines), zero), splat(2), MIN_DISTANCE)
        slots = to_floats(int_add(lane_numbers(), int_splat(first)))
        distances = where_less(slots, splat(n), distances, absent)
        distances = where_equal(lane_numbers(), int_splat(skip - first), absent, distances)
        nearest_slots = where_less(distances, nearest, slots, nearest_slots)
        second = minimum(second, maximum(nearest, distances))
        nearest = minimum(nearest, distances)
        kernel = where_less(distances, absent, divide(width, add(distances, width)), zero)
        cauchy = add(cauchy, mul(mul(kernel, kernel), kernel))
        distances = add(distances, splat(index.bandwidth))
        kernel = where_less(distances, absent, divide(one, mul(distances, distances)), zero)
        pow2 = add(pow2, kernel)
        pow6 = add(pow6, mul(mul(kernel, kernel), kernel))
    cdef float distance = least(nearest)
    cdef int slot = <int>least(where_less(splat(distance), nearest, splat(n), nearest_slots))
    # The second nearest is either the second of the winning lane, or the nearest of another lane.
    second = where_equal(lane_numbers(), int_splat(slot % 16), second, nearest)
    return NeighborStats(
        nearest=distance, second=least(second), pow2=total(pow2), pow6=total(pow6), cauchy=total(cauchy), slot=slot
    )
