# The scale of each axis. Its moments follow every example, but the scale in use changes only now and then, because
# every stored mean and exemplar must then be converted.

cdef double NO_FORGETTING = 1e18  # A memory of this many values never forgets one.


cdef inline double inverse_deviation(double variance) noexcept nogil:
    return 1 / sqrt(variance) if variance > 1e-300 else 0


cdef inline void add_to_moments(Moments* moments, double value, double memory) noexcept nogil:
    """Add a value to moments that remember about `memory` values. An outlier counts as less far out than it is."""
    cdef double gap = value - moments.mean, limit = tuning.MAX_DEVIATIONS
    if gap * gap > limit * limit * moments.variance > 0:
        gap = limit * sqrt(moments.variance) * (1 if gap > 0 else -1)
    moments.count += 1
    cdef double rate = 1 / min(moments.count, memory)
    moments.mean += rate * gap
    moments.variance = (1 - rate) * (moments.variance + rate * gap * gap)


cdef void start_number_axis(Axis* axis, const Column* column) noexcept nogil:
    """Start an axis from the column's sample, without its markers."""
    cdef int i, n = column.n_sampled
    for i in range(n if n > 1 else 0):  # A sample of one is the present value, which is added later anyway.
        value = clip_huge(column.sample[i])
        if not (watch_for_markers(axis, value) or is_marker(axis, value)):
            add_to_moments(&axis.running, value, NO_FORGETTING)
    axis.centre, axis.inverse = axis.running.mean, inverse_deviation(axis.running.variance)


cdef inline bint add_to_window(Axis* axis, double value, double share, double memory) noexcept nogil:
    """Add a value to the window, which is full at that share of the axis's values, and return if it was adopted.

    A full window replaces moments that are far wider, which earlier outliers or values in another unit have made so.
    """
    if may_be_hidden_marker(axis, value):  # It would keep every window wide.
        return False
    add_to_moments(&axis.window, value, NO_FORGETTING)
    if axis.window.count < max(tuning.MIN_WINDOW_VALUES, min(share * axis.running.count, memory)):
        return False
    cdef double ratio = tuning.MAX_SPREAD_RATIO * tuning.MAX_SPREAD_RATIO
    cdef bint is_adopted = 0 < ratio * axis.window.variance < axis.running.variance
    if is_adopted:
        axis.running.mean, axis.running.variance = axis.window.mean, axis.window.variance
        clear_extremes(axis)
    axis.window = Moments(mean=0, variance=0, count=0)
    return is_adopted


cdef bint update_moments(
    DenseIndex* index, const double* values, double memory, bint feeds_windows, double window_share
) noexcept nogil:
    """Add the example's values, and return whether an axis got a fresh scale. That needs no conversion."""
    cdef bint has_changed = False
    for i in range(index.n_axes):
        axis, value = axes_of(index) + i, values[i]
        if value != value:  # The record has no value on this axis.
            continue
        is_restarted = watch_for_markers(axis, value)
        has_changed |= is_restarted
        if is_restarted or is_marker(axis, value):  # Restarted moments have the value already.
            continue
        add_to_moments(&axis.running, value, memory)
        if axis.inverse == 0:
            axis.centre = axis.running.mean if axis.running.count == 1 else axis.centre
            axis.inverse = inverse_deviation(axis.running.variance)
            has_changed |= axis.inverse != 0
        if feeds_windows and add_to_window(axis, value, window_share, memory):
            index.next_scale_check = index.age
    return has_changed


cdef double typical_variance(const DenseIndex* index) noexcept nogil:
    """Return the variances' geometric mean if a long vector has had few examples and its axes are alike, or 0."""
    cdef double variance, total = 0, n = 0, n_alike = 0
    if index.n_axes < tuning.MIN_LINEAR_AXES or index.n_examples > tuning.MAX_POOLED_EXAMPLES:
        return 0
    for i in range(index.n_axes):
        if axes_of(index)[i].running.variance > 1e-300:
            total += natural_log(axes_of(index)[i].running.variance)
            n += 1
    cdef double typical = exponential(total / n) if n else 0
    for i in range(index.n_axes):
        variance = axes_of(index)[i].running.variance
        n_alike += typical < tuning.ALIKE_VARIANCE_RATIO * variance and variance < tuning.ALIKE_VARIANCE_RATIO * typical
    return typical if n_alike >= tuning.MIN_ALIKE_SHARE * n else 0


cdef inline double wanted_inverse(const Axis* axis, double typical) noexcept nogil:
    """Return the inverse deviation that the axis should have.

    A variance of a few values is often far too small by chance, and its axis would then decide every distance. So the
    typical variance is added to it.
    """
    if inverse_deviation(axis.running.variance) == 0:
        return 0
    return inverse_deviation(axis.running.variance + typical * tuning.MAX_POOLED_EXAMPLES / axis.running.count)


cdef double plan_conversion(const DenseIndex* index, DenseWorkspace* work) noexcept nogil:
    """Write the ratios and shifts that take z to the moments' scale, and return the mean squared change of z."""
    cdef double ratio, shift, inverse, change = 0, typical = typical_variance(index)
    for i in range(index.stride):
        axis, ratio, shift = axes_of(index) + i, 1, 0
        inverse = wanted_inverse(axis, typical)
        if inverse and axis.inverse:
            ratio = max(1e-9, min(inverse / axis.inverse, 1e9))
            shift = max(-1e9, min((axis.centre - axis.running.mean) * inverse, 1e9))
        change += shift * shift + (ratio - 1 / ratio) * (ratio - 1 / ratio) / 4
        # A missing value is stored as 0. If most examples lacked the axis, a shift would move those off the centre.
        work.ratios[i], work.shifts[i] = ratio, shift if 2 * axis.running.count > index.n_examples else 0
    return change / index.n_axes


cdef void start_conversion(DenseIndex* index, const DenseWorkspace* work) noexcept nogil:
    """Make the moments the scale in use, and keep the planned conversion, which every class now needs."""
    cdef double typical = typical_variance(index)
    for i in range(index.n_axes):
        axis = axes_of(index) + i
        axis.ratio, axis.shift = work.ratios[i], work.shifts[i]
        if inverse_deviation(axis.running.variance):
            axis.centre, axis.inverse = axis.running.mean, wanted_inverse(axis, typical)
    index.n_unconverted = index.n_rows


cdef bint update_scale(
    DenseIndex* index, DenseWorkspace* work, double forgetting, bint is_in_run, bint starts_class
) noexcept nogil:
    """Add the example to the moments, and return whether the scale changed, so that it must be standardised again."""
    cdef double memory = max(1 / max(forgetting, 1e-18), tuning.MIN_SCALER_MEMORY)
    index.age += 1
    # One class's values have a narrow spread, so a run gives the windows only one.
    cdef bint has_changed = update_moments(
        index, work.values, memory, starts_class or not is_in_run, 0 if is_in_run else tuning.WINDOW_SHARE
    )
    if index.age < index.next_scale_check or index.n_unconverted:  # There is only one old scale, so a check must wait.
        return has_changed
    # With forgetting the checks come a few times in each memory, but no more often than converting every class allows.
    cdef double max_interval = max(memory / 4, <double>index.n_rows)
    index.next_scale_check = index.age + 1 + <uint64_t>min(index.age * tuning.SCALE_CHECK_GROWTH, max_interval)
    if plan_conversion(index, work) < tuning.MIN_SCALE_CHANGE:
        return has_changed
    start_conversion(index, work)
    return True
