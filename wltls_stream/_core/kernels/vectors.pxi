# A direction against the classes' vectors and their kept examples, four at a time.

cdef enum:
    KEPT_AHEAD = 2048  # Bytes that are prefetched.

ctypedef fused Whole:
    int8_t
    int16_t


cdef inline Shorts whole_load(const Whole* source) noexcept nogil:
    if Whole is int8_t:
        return byte_load(source)
    else:
        return short_load(source)


cdef inline void four_dots(const Whole** rows, const int16_t* shorts, Py_ssize_t stride, int32_t* dots) noexcept nogil:
    cdef Sums a = no_sums(), b = a, c = a, d = a
    cdef Shorts own
    cdef Py_ssize_t i
    for i in range(0, stride, 32):
        own = short_load(shorts + i)
        a = add_products(a, own, whole_load(rows[0] + i))
        b = add_products(b, own, whole_load(rows[1] + i))
        c = add_products(c, own, whole_load(rows[2] + i))
        d = add_products(d, own, whole_load(rows[3] + i))
    store_totals(dots, a, b, c, d)


cdef void score_classes(
    const Space* space, const Point* point, const int32_t* classes, Py_ssize_t n, float* scores
) noexcept nogil:
    """`scores` has room for whole vectors."""
    cdef const int16_t* rows[4]
    cdef int32_t dots[16]
    cdef float biases[16]
    cdef int32_t owner
    cdef Py_ssize_t first, at, i
    cdef Floats unit = splat(point.unit / <float>WEIGHT_UNITS), lift = splat(point.lift)
    int_store(dots, int_splat(0))
    store(biases, splat(0))
    for first in range(0, n, 16):
        for at in range(0, min(n - first, 16), 4):
            for i in range(4):
                owner = classes[min(first + at + i, n - 1)]
                rows[i], biases[at + i] = weights_of(space, owner), bias_of(space, owner)[0]
            four_dots[int16_t](rows, point.shorts, space.stride, dots + at)
        store(scores + first, add(mul(to_floats(int_load(dots)), unit), mul(load(biases), lift)))


cdef void step_classes(Space* space, const Point* point, const int32_t* classes, int n, float rate) noexcept nogil:
    """A softmax step for the first of at most KEPT_RIVALS + 1 classes, against the others."""
    cdef float odds[32]
    cdef float error, top = -INFINITY, mass = 0, to_fraction = point.unit * <float>(32768.0 * <int>WEIGHT_UNITS)
    cdef int16_t fraction
    cdef int16_t* weights
    cdef Py_ssize_t i, j
    score_classes(space, point, classes, n, odds)
    for i in range(n):
        top = max(top, odds[i])
    for i in range(0, n, 16):
        store(odds + i, lanes_exp(clamp(sub(load(odds + i), splat(top)), 60), False))
    for i in range(n):
        mass += odds[i]
    for i in range(n):
        error = <float>(i == 0) - odds[i] / mass
        if error > 0.02 or error < -0.02:
            weights = weights_of(space, classes[i])
            fraction = rounded(max(<float>-32767, min(rate * error * to_fraction, <float>32767)))
            for j in range(0, <Py_ssize_t>space.stride, 32):
                add_fraction(weights + j, short_load(point.shorts + j), fraction)
            bias_of(space, classes[i])[0] += rate * error * point.lift


cdef Nearness find_nearness(const Space* space, const Point* point, const Profile* profile, int skip) noexcept nogil:
    """Over a class's kept examples, less the one at `skip`. There must be another."""
    cdef const int8_t* rows[4]
    cdef int32_t dots[16]
    cdef float units[16]
    cdef float lifts[16]
    cdef const Kept* kept
    cdef Py_ssize_t first, at, i, n = profile.n_kept, size = sizeof(Kept) + space.stride
    cdef Floats distances, inverses, places, one = splat(1), far = splat(1e3)
    cdef Floats nearest = far, second = far, nearest_places = splat(0), loose = splat(0), tight = splat(0)
    cdef Floats wide = splat(0), reach = splat(wide_blur(space.blur))
    int_store(dots, int_splat(0))
    store(units, one)
    store(lifts, one)
    for first in range(0, n, 16):
        for at in range(0, min(n - first, 16), 4):
            if (first + at + 4) * size + KEPT_AHEAD < n * size:
                prefetch_bytes(profile.kept + (first + at) * size + KEPT_AHEAD, 4 * size)
            for i in range(4):
                kept = kept_at(space, profile, min(first + at + i, n - 1))
                rows[i], units[at + i], lifts[at + i] = bytes_of(kept), kept.unit, kept.lift
            four_dots[int8_t](rows, point.shorts, space.stride, dots + at)
        distances = mul(mul(to_floats(int_load(dots)), load(units)), splat(point.unit))
        distances = maximum(sub(one, add(distances, mul(load(lifts), splat(point.lift)))), splat(0))
        places = to_floats(int_add(lane_numbers(), int_splat(first)))
        distances = where_less(places, splat(n), scaled_sum(distances, splat(2), least_distance()), far)
        distances = where_equal(lane_numbers(), int_splat(skip - first), far, distances)
        nearest_places = where_less(distances, nearest, places, nearest_places)
        second = minimum(second, maximum(nearest, distances))
        nearest = minimum(nearest, distances)
        inverses = where_less(distances, far, divide(reach, add(distances, reach)), splat(0))
        wide = add(wide, mul(mul(inverses, inverses), inverses))
        distances = add(distances, splat(space.blur))
        inverses = where_less(distances, far, divide(one, mul(distances, distances)), splat(0))
        loose = add(loose, inverses)
        tight = add(tight, mul(mul(inverses, inverses), inverses))
    cdef float distance = least(nearest)
    cdef int place = <int>least(where_less(splat(distance), nearest, splat(n), nearest_places))
    second = where_equal(lane_numbers(), int_splat(place % 16), second, nearest)
    return Nearness(
        least=distance, second=least(second), loose=total(loose), tight=total(tight), wide=total(wide), place=place
    )


cdef void take_logs(float* values, Py_ssize_t n, float factor) noexcept nogil:
    """In place, on whole vectors."""
    cdef Py_ssize_t i
    for i in range(0, n, 16):
        store(values + i, mul(lanes_log(maximum(load(values + i), splat(1e-30))), splat(factor)))
