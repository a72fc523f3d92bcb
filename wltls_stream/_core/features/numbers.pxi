# The features of a number, which are its distance from the column's median and the bins that hold it. The median and
# the scale come from a sorted sample of the column's values. Numbers are halved first, so no difference overflows.
# A number that few records have also counts by being there, and a number beside a short string is crossed with it.

cdef enum:  # A bin's width is 2 ** level.
    MIN_BIN_LEVEL = -1000
    BIN_LEVEL_OFFSET = 2000  # It makes a level positive before it is hashed.

cdef double MAX_DISTANCE = 8  # In standard deviations.


cdef inline double half_spread(const Column* column) noexcept nogil:
    """Estimate half a standard deviation by quantiles, or by the range if most of the values are equal."""
    cdef const double* sample = column.sample
    cdef size_t last = column.n_sampled - 1, sixth = column.n_sampled // 6
    return sample[last - sixth] / 4 - sample[sixth] / 4 or sample[last] / 8 - sample[0] / 8


cdef void add_number(
    Accumulator* accumulator, const Column* column, double number, bint has_one_bin, double mass
) noexcept nogil:
    """Add a number's features. A bin is a fixed interval and keeps its meaning; the scale only chooses its width."""
    cdef double distance = 0, spread = 0, log_distance, distance_mass, index
    cdef int level, middle_level, extra_levels = 0 if has_one_bin else 1
    cdef uint64_t bits
    if column and column.n_sampled:
        distance, spread = number / 2 - column.sample[column.n_sampled // 2] / 2, half_spread(column)
    if distance:
        log_distance = log_one_plus(min(fabs(distance) / (spread or fabs(distance)), MAX_DISTANCE))
        distance_mass = tuning.DISTANCE_MASS * log_distance * log_distance + 1e-30
        add_feature(accumulator, DISTANCE, 0, copysign(mass * distance_mass, distance))
    # The middle bin is from a quarter to a half of a standard deviation wide, and wider far from the median.
    frexp(max(spread, fabs(distance)) or fabs(number) / 2, &middle_level)
    middle_level = max(middle_level - 1, <int>MIN_BIN_LEVEL)
    for level in range(middle_level - extra_levels, middle_level + extra_levels + 1):
        index = floor(ldexp(number, -level)) + 0.0  # Adding zero turns -0.0 into 0.0, so that both hash alike.
        memcpy(&bits, &index, sizeof(double))
        if accumulator.keeps_origins:
            accumulator.origin.low, accumulator.origin.high = ldexp(index, level), ldexp(index + 1, level)
        add_feature(accumulator, BIN, extend_hash(mix(bits), level + BIN_LEVEL_OFFSET), mass / (2 * extra_levels + 1))


cdef double add_number_column(Featuriser* work, const ColumnBinding* binding, double number) noexcept nogil:
    """Add a number's features, and return their mass.

    The fewer records have the column, the more of the mass goes to the fact that this one has it. So a dict of word
    counts or of TF-IDF weights is learned by its keys, and a column that is usually there by its values.
    """
    cdef const Column* column = binding.column
    cdef double value_share = 1, size = 1, median
    if work.text_rules != FIRST_TEXT_RULES and not work.is_first_record:
        if column == NULL:
            value_share = 0
        elif column.n_axes == 0 and column.presence < tuning.MIN_PRESENCE and column.n_sampled:
            value_share = min(1.0, column.n_values / max(tuning.USUAL_COLUMN_SHARE * column.last_seen, 1.0))
            median = column.sample[column.n_sampled // 2]
            size = max(1.0, min(fabs(number / (median or 1)), tuning.MAX_PRESENT_MASS))
    if value_share:
        add_number(&work.accumulator, column, number, work.n_bindings > tuning.MANY_COLUMNS, value_share)
    if value_share < 1 and number:
        work.accumulator.origin.low = 1
        size *= (1 - value_share) / tuning.NUMBER_MASS
        add_feature(&work.accumulator, BOOLEAN_VALUE, 1, copysign(size, number))
    return tuning.NUMBER_MASS * work.accumulator.mass


cdef uint64_t hash_short_string(const Featuriser* work, const ColumnBinding* binding) noexcept nogil:
    """Return a hash of a column's words and whole value, without the id-like ones, or 0 if it is no short string."""
    cdef const Entry* entries = work.accumulator.example.entries
    cdef uint64_t hashed = 0
    cdef Py_ssize_t i
    if work.record.cells[binding.first_cell].type != A_STRING or binding.n_words > tuning.MAX_WHOLE_VALUE_WORDS:
        return 0
    for i in range(binding.first_entry, binding.end_entry):
        if is_word(entries + i) and not entries[i].is_id_like:
            hashed += entries[i].hash
    return hashed


cdef void add_cross(Accumulator* accumulator, uint64_t string_hash, double number) noexcept nogil:
    """Add a string together with each of the two intervals [2 ** k, 4 * 2 ** k) that hold the number's magnitude."""
    cdef int exponent, level, sign = (number > 0) - (number < 0)
    frexp(number, &exponent)
    for level in range(exponent - 2, exponent):
        if accumulator.keeps_origins:
            low, high = ldexp(sign, level), ldexp(sign, level + 2)
            accumulator.origin.low, accumulator.origin.high = min(low, high), max(low, high)
        add_feature(accumulator, CROSS, extend_hash(string_hash, 3 * (level + BIN_LEVEL_OFFSET) + sign), 1, IS_PAIR)


cdef void add_crosses(Featuriser* work) noexcept nogil:
    """Cross each number with each short string, so that small and large sums to one payee can have different classes.

    The intervals follow the number's magnitude and not the column's spread, since each payee has a scale of its own.
    """
    cdef Accumulator* accumulator = &work.accumulator
    cdef Py_ssize_t i, j, n_numbers = 0
    for i in range(work.n_bindings):
        if work.bindings[i].n_words > tuning.MAX_WORDS_BESIDE_CROSSES:
            return
        n_numbers += work.bindings[i].kind == NUMBER
    if work.text_rules == FIRST_TEXT_RULES or n_numbers > tuning.MAX_CROSSED_NUMBERS:
        return
    for i in range(work.n_bindings):
        if work.bindings[i].kind != NUMBER:
            continue
        open_column(accumulator, mix(work.bindings[i].hash))
        accumulator.origin.cell = work.bindings[i].first_cell
        for j in range(work.n_bindings):
            string_hash = hash_short_string(work, work.bindings + j)
            if string_hash:
                accumulator.origin.start = work.bindings[j].first_cell
                add_cross(accumulator, string_hash, work.record.cells[accumulator.origin.cell].value.number)
        close_column(accumulator, tuning.CROSS_MASS / n_numbers)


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
