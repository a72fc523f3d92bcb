# The features of a number, which are its distance from the column's median and the bins that hold it. The median and
# the scale come from a sorted sample of the column's values. Numbers are halved first, so no difference overflows.

cdef enum:  # A bin's width is 2 ** level.
    MIN_BIN_LEVEL = -1000
    BIN_LEVEL_OFFSET = 2000  # It makes a level positive before it is hashed.

cdef double MAX_DISTANCE = 8  # In standard deviations.


cdef inline double half_spread(const Column* column) noexcept nogil:
    """Estimate half a standard deviation by quantiles, or by the range if most of the values are equal."""
    cdef const double* sample = column.sample
    cdef size_t last = column.n_sampled - 1, sixth = column.n_sampled // 6
    return sample[last - sixth] / 4 - sample[sixth] / 4 or sample[last] / 8 - sample[0] / 8


cdef void add_number(Accumulator* accumulator, const Column* column, double number, bint has_one_bin) noexcept nogil:
    """Add a number's features. A bin is a fixed interval and keeps its meaning; the scale only chooses its width."""
    cdef double distance = 0, spread = 0, log_distance, index
    cdef int level, middle_level, extra_levels = 0 if has_one_bin else 1
    cdef uint64_t bits
    if column and column.n_sampled:
        distance, spread = number / 2 - column.sample[column.n_sampled // 2] / 2, half_spread(column)
    if distance:
        log_distance = log_one_plus(min(fabs(distance) / (spread or fabs(distance)), MAX_DISTANCE))
        add_feature(
            accumulator, DISTANCE, 0, copysign(tuning.DISTANCE_MASS * log_distance * log_distance + 1e-30, distance)
        )
    # The middle bin is from a quarter to a half of a standard deviation wide, and wider far from the median.
    frexp(max(spread, fabs(distance)) or fabs(number) / 2, &middle_level)
    middle_level = max(middle_level - 1, <int>MIN_BIN_LEVEL)
    for level in range(middle_level - extra_levels, middle_level + extra_levels + 1):
        index = floor(ldexp(number, -level)) + 0.0  # Adding zero turns -0.0 into 0.0, so that both hash alike.
        memcpy(&bits, &index, sizeof(double))
        if accumulator.keeps_origins:
            accumulator.origin.low, accumulator.origin.high = ldexp(index, level), ldexp(index + 1, level)
        add_feature(accumulator, BIN, extend_hash(mix(bits), level + BIN_LEVEL_OFFSET), 1.0 / (2 * extra_levels + 1))


cdef void sample_number(Column* column, double number, double memory) noexcept nogil:
    """Keep a reservoir sample of about the last `memory` values. Unless the sample is full, it must have room."""
    cdef double* sample = column.sample
    cdef uint64_t evicted, n = column.n_sampled
    if n == MAX_SAMPLED:
        evicted = mix(column.n_values) % <uint64_t>max(<double>n, min(<double>column.n_values, memory))
        if evicted >= n:
            return
        n -= 1
        memmove(sample + evicted, sample + evicted + 1, (n - evicted) * sizeof(double))
    column.n_sampled = n + 1
    while n and sample[n - 1] > number:
        sample[n] = sample[n - 1]
        n -= 1
    sample[n] = number
