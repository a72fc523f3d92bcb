# The scale of each axis. Its moments follow every example, but the scale in use changes only now and then, because
# every stored mean and exemplar must then be converted.

cdef double NO_FORGETTING = 1e18  # A memory of this many values never forgets one.


cdef inline double inverse_deviation(double variance) noexcept nogil:
    return 1 / sqrt(variance) if variance > 1e-300 else 0


cdef inline void add_to_moments(Moments* moments, double gap, double memory) noexcept nogil:
    """Add a value that is `gap` above the mean, to moments that remember about `memory` values."""
    moments.count += 1
    cdef double rate = 1 / min(moments.count, memory)
    moments.mean += rate * gap
    moments.variance = (1 - rate) * (moments.variance + rate * gap * gap)


cdef void cap_variance_by_quantiles(Axis* axis, const Column* column) noexcept nogil:
    """Limit a number column's moments by its sample, or one early outlier would flatten all later values."""
    cdef double max_deviation = tuning.MAX_SPREAD_RATIO * 2 * inner_half_spread(column) if column.n_sampled >= 6 else 0
    cdef double median
    if 0 < max_deviation * max_deviation < axis.running.variance:
        median = clip_huge(column.sample[column.n_sampled // 2])
        axis.running.variance = max_deviation * max_deviation
        axis.running.mean = axis.running.mean if fabs(axis.running.mean - median) < max_deviation else median


cdef void start_number_axis(Axis* axis, const Column* column) noexcept nogil:
    """Start an axis from the column's sample. A sample of one is the present value, which is added later anyway."""
    if column.n_sampled > 1:
        for i in range(column.n_sampled):
            add_to_moments(&axis.running, clip_huge(column.sample[i]) - axis.running.mean, NO_FORGETTING)
    cap_variance_by_quantiles(axis, column)
    axis.centre, axis.inverse = axis.running.mean, inverse_deviation(axis.running.variance)


cdef bint update_moments(DenseIndex* index, const double* values, double memory) noexcept nogil:
    """Add the example's values, and return whether an axis got its first scale. That needs no conversion."""
    cdef double gap, limit = tuning.MAX_DEVIATIONS
    cdef bint has_changed = False
    for i in range(index.n_axes):
        axis, gap = axes_of(index) + i, values[i] - axes_of(index)[i].running.mean
        if gap != gap:  # The record has no value on this axis.
            continue
        if gap * gap > limit * limit * axis.running.variance > 0 and axis.running.count >= tuning.MIN_SCALER_VALUES:
            gap = limit * sqrt(axis.running.variance) * (1 if gap > 0 else -1)
        add_to_moments(&axis.running, gap, memory)
        if axis.inverse == 0:
            axis.centre = axis.running.mean if axis.running.count == 1 else axis.centre
            axis.inverse = inverse_deviation(axis.running.variance)
            has_changed |= axis.inverse != 0
    return has_changed


cdef bint reset_moments_if_too_wide(
    DenseIndex* index, const double* values, double memory, bint forgets, bint may_reset
) noexcept nogil:
    """Follow a window of each axis's latest values, and let it replace moments that are far wider. Return if one did.

    This undoes an outlier among the first values, which came before there was a deviation to clip it by. With
    forgetting it goes on with longer windows, and undoes a change of unit.
    """
    cdef double ratio = tuning.MAX_DEVIATIONS * tuning.MAX_DEVIATIONS
    cdef bint is_early, has_changed = False
    if not forgets and index.age >= tuning.MAX_RESET_AGE:
        return False
    for i in range(index.n_axes):
        axis = axes_of(index) + i
        is_early = axis.running.count <= tuning.MAX_RESET_VALUES
        if values[i] != values[i] or axis.running.count <= tuning.MIN_SCALER_VALUES or not (is_early or forgets):
            continue
        add_to_moments(&axis.window, values[i] - axis.window.mean, NO_FORGETTING)
        if axis.window.count < (tuning.MIN_SCALER_VALUES if is_early else memory):
            continue
        if may_reset and 0 < ratio * axis.window.variance < axis.running.variance:
            axis.running.mean, axis.running.variance = axis.window.mean, axis.window.variance
            has_changed = True
        axis.window = Moments(mean=0, variance=0, count=0)
    return has_changed


cdef double plan_conversion(const DenseIndex* index, DenseWorkspace* work) noexcept nogil:
    """Write the ratios and shifts that take z to the moments' scale, and return the mean squared change of z."""
    cdef double ratio, shift, inverse, change = 0
    for i in range(index.stride):
        axis, ratio, shift = axes_of(index) + i, 1, 0
        inverse = inverse_deviation(axis.running.variance)
        if inverse and axis.inverse:
            ratio = max(1e-9, min(inverse / axis.inverse, 1e9))
            shift = max(-1e9, min((axis.centre - axis.running.mean) * inverse, 1e9))
        change += shift * shift + (ratio - 1 / ratio) * (ratio - 1 / ratio) / 4
        # A missing value is stored as 0. If most examples lacked the axis, a shift would move those off the centre.
        work.ratios[i], work.shifts[i] = ratio, shift if 2 * axis.running.count > index.n_examples else 0
    return change / index.n_axes


cdef void start_conversion(DenseIndex* index, const DenseWorkspace* work) noexcept nogil:
    """Make the moments the scale in use, and keep the planned conversion, which every class now needs."""
    for i in range(index.n_axes):
        axis = axes_of(index) + i
        axis.ratio, axis.shift = work.ratios[i], work.shifts[i]
        if inverse_deviation(axis.running.variance):
            axis.centre, axis.inverse = axis.running.mean, inverse_deviation(axis.running.variance)
    index.n_unconverted = index.n_rows


cdef bint update_scale(
    DenseIndex* index, DenseWorkspace* work, const Featuriser* featuriser, double forgetting, bint may_reset
) noexcept nogil:
    """Add the example to the moments, and return whether the scale changed, so that it must be standardised again."""
    cdef double memory = max(1 / max(forgetting, 1e-18), tuning.MIN_SCALER_MEMORY)
    cdef bint has_changed = update_moments(index, work.values, memory)
    index.age += 1
    cdef bint was_reset = reset_moments_if_too_wide(index, work.values, memory, forgetting > 0, may_reset)
    if was_reset:
        index.next_scale_check = index.age
    if index.age < index.next_scale_check or index.n_unconverted:  # There is only one old scale, so a check must wait.
        return has_changed
    # With forgetting the checks come a few times in each memory, but no more often than converting every class allows.
    cdef double max_interval = max(memory / 4, <double>index.n_rows)
    index.next_scale_check = index.age + 1 + <uint64_t>min(index.age * tuning.SCALE_CHECK_GROWTH, max_interval)
    for i in range(featuriser.n_bindings):
        column = featuriser.bindings[i].column
        if column.n_axes and column.kind == NUMBER:
            cap_variance_by_quantiles(axes_of(index) + column.first_axis, column)
    if plan_conversion(index, work) < tuning.MIN_SCALE_CHANGE:
        return has_changed
    start_conversion(index, work)
    return True
