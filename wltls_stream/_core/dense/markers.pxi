# Finds the values that stand for "missing" on an axis, such as -9999. A marker lies far outside the range of the other
# values, and an axis has at most MAX_MARKERS different ones on each side. If more keep coming, they are
# measurements, as after a change of unit. The test uses the range and not the variance, which is tiny on an axis that
# is mostly zero. The axis's `reach` is the distance from the middle of that range at which markers begin.

cdef inline bint is_marker(const Axis* axis, double value) noexcept nogil:
    return (fabs(value - axis.middle) > axis.reach) & (axis.reach > 0)


cdef inline int count_extremes(const Extremes* extremes) noexcept nogil:
    cdef int n = 0
    while n < N_EXTREMES and extremes.counts[n]:
        n += 1
    return n


cdef inline bint is_full(const Extremes* extremes) noexcept nogil:
    return extremes.counts[N_EXTREMES - 1] > 0


cdef double count_markers(const Axis* axis) noexcept nogil:
    cdef double n = 0
    for i in range(N_EXTREMES):
        n += axis.extremes.counts[i] * is_marker(axis, axis.extremes.values[i])
    return n


cdef double marker_score(const DenseIndex* index) noexcept nogil:
    """Return the z-score of a marker on an axis that has had some.

    A far constant on one axis may be real, such as a flat fee, so it must stay visible. Markers on many axes are a
    convention for "missing", and must not drown the measurements. So the axes that have markers share one score.
    """
    cdef int n_marked = 0
    for i in range(index.n_axes):
        n_marked += count_markers(axes_of(index) + i) > 0
    return tuning.MARKER_SCORE / sqrt(max(n_marked, 1))


cdef int marker_rank(const Axis* axis, double value) noexcept nogil:
    """Return a marker's signed multiple of the score. It is 2 for the outer of two, so that they can be told apart."""
    cdef int rank = 1
    for i in range(N_EXTREMES):
        other = axis.extremes.values[i]
        if axis.extremes.counts[i] > 1 and (value < other < axis.middle or axis.middle < other < value):
            rank += is_marker(axis, other)
    return rank if value > axis.middle else -rank


cdef inline bint may_be_hidden_marker(const Axis* axis, double value) noexcept nogil:
    """Return whether the value is a repeated extreme that lies far from the values in the axis's window.

    Earlier far values, such as those of a wrong unit, can widen the reach so much that `is_marker` misses a marker.
    """
    cdef const Extremes* extremes = &axis.extremes
    cdef double gap = value - axis.window.mean, limit = tuning.HIDDEN_MARKER_DEVIATIONS
    if value == 0 or not is_full(extremes):  # If an axis has few distinct values, all of them are extremes.
        return False
    if not gap * gap > limit * limit * axis.window.variance > 0:
        return False
    for i in range(N_EXTREMES):
        if extremes.values[i] == value and extremes.counts[i] > 1:
            return True
    return False


cdef inline void clear_extremes(Axis* axis) noexcept nogil:
    memset(&axis.extremes, 0, sizeof(Extremes))


cdef void insert_extreme(Extremes* extremes, double value) noexcept nogil:
    """Insert a new value in its place. If there is no room, the innermost value on its side makes way."""
    cdef int i, n = count_extremes(extremes)
    if n == N_EXTREMES:
        n -= 1
        for i in range(MAX_MARKERS + (value > extremes.values[MAX_MARKERS]), n):
            extremes.values[i], extremes.counts[i] = extremes.values[i + 1], extremes.counts[i + 1]
    i = n
    while i and extremes.values[i - 1] > value:
        extremes.values[i], extremes.counts[i] = extremes.values[i - 1], extremes.counts[i - 1]
        i -= 1
    extremes.values[i], extremes.counts[i] = value, 1


cdef inline bint is_between_extremes(const Extremes* extremes, double value) noexcept nogil:
    return extremes.values[MAX_MARKERS] < value < extremes.values[MAX_MARKERS + 1] and is_full(extremes)


cdef inline bint count_if_extreme(Extremes* extremes, double value) noexcept nogil:
    """Return whether the value is one of the extremes already, and if so add one to its count."""
    for i in range(N_EXTREMES):
        if extremes.values[i] == value and extremes.counts[i]:
            extremes.counts[i] += 1
            return True
    return False


cdef inline double reach_of(double width, int n_extremes) noexcept nogil:
    """Return the reach of a range of that width.

    A few distinct values say little of the range: they may be 0 and an imputed mean, on an axis whose 1 is yet to come.
    So their width counts as at least 1, and doubles for each unused slot.
    """
    if n_extremes < N_EXTREMES:
        width = max(width, 1) * (1 << (N_EXTREMES - n_extremes))
    return tuning.MARKER_DISTANCE * width


cdef void find_reach(Axis* axis) noexcept nogil:
    """Centre the reach on the narrowest range that leaves out only far values.

    Markers may be the majority, but the range needs several values. Otherwise two early outliers would make a marker
    of an axis's usual value.
    """
    cdef const double* values = axis.extremes.values
    cdef int i, low, high, n = count_extremes(&axis.extremes)
    cdef double middle, reach, n_new, best_middle = 0, best_reach = INFINITY
    cdef bint are_far
    for low in range(min(n, MAX_MARKERS + 1)):
        for high in range(max(low + 1, n - 1 - MAX_MARKERS), n):
            middle, reach = (values[low] + values[high]) / 2, reach_of(values[high] - values[low], n)
            n_new, are_far = 0, True
            for i in range(n):
                if not low <= i <= high:
                    n_new += axis.extremes.counts[i] * (not is_marker(axis, values[i]))
                    are_far &= fabs(values[i] - middle) > reach and values[i] != 0  # In sparse data a zero is signal.
            if are_far and 2 * (axis.extremes.n_values - n_new) >= tuning.MIN_RANGE_VALUES and 0 < reach < best_reach:
                best_middle, best_reach = middle, reach
    if best_reach < INFINITY:
        axis.middle, axis.reach = best_middle, best_reach


cdef bint contest_markers(Axis* axis, double value) noexcept nogil:
    """Return whether this new extreme would widen the reach past a repeated marker, and if so lower that one's count.

    The caller then leaves the value out. So a marker outlasts rare outliers, but its count runs down under far values
    that keep coming, as those of a new unit do.
    """
    if count_markers(axis) < 2:
        return False
    cdef Extremes* extremes = &axis.extremes
    cdef Axis widened = axis[0]
    cdef uint64_t cost, total_cost = 0
    insert_extreme(&widened.extremes, value)
    find_reach(&widened)
    for i in range(N_EXTREMES):
        extreme = extremes.values[i]
        if extremes.counts[i] > 1 and is_marker(axis, extreme) and not is_marker(&widened, extreme):
            cost = max(<uint64_t>(tuning.CONTESTED_MARKER_LOSS * extremes.counts[i]), 1)
            extremes.counts[i] -= cost
            total_cost += cost
    extremes.n_values -= total_cost
    return total_cost > 0


cdef void restart_scale(Axis* axis) noexcept nogil:
    """Estimate the scale from the extremes that are not markers, and an even spread of the values between them.

    What is stored is not converted. The markers had pressed it to the centre, where it counts as missing.
    """
    cdef const Extremes* extremes = &axis.extremes
    cdef double low = extremes.values[MAX_MARKERS], high = extremes.values[MAX_MARKERS + 1]
    cdef double gap, rate, n_between = extremes.n_values
    for i in range(N_EXTREMES):
        n_between -= extremes.counts[i]
    cdef Moments moments = Moments(mean=0, variance=0, count=0)
    if n_between > 0:
        moments = Moments(mean=(low + high) / 2, variance=(high - low) * (high - low) / 12, count=n_between)
    for i in range(count_extremes(extremes)):
        if not is_marker(axis, extremes.values[i]):
            moments.count += extremes.counts[i]
            gap, rate = extremes.values[i] - moments.mean, extremes.counts[i] / moments.count
            moments.mean += rate * gap
            moments.variance = (1 - rate) * (moments.variance + rate * gap * gap)
    axis.running.mean, axis.running.variance = moments.mean, moments.variance
    axis.centre, axis.inverse = moments.mean, inverse_deviation(moments.variance)
    axis.window = Moments(mean=0, variance=0, count=0)


cdef bint update_reach(Axis* axis) noexcept nogil:
    """Find the reach again. If the moments prove to hold a marker, restart the scale and return True."""
    cdef double middle = axis.middle, reach = axis.reach, n_new = 0
    find_reach(axis)
    for i in range(count_extremes(&axis.extremes)):
        value = axis.extremes.values[i]
        if is_marker(axis, value) and not fabs(value - middle) > reach > 0:
            n_new += axis.extremes.counts[i]
    if n_new:
        restart_scale(axis)
        axis.running.count = max(axis.running.count + 1 - n_new, 2)  # The present value had not been counted.
    return n_new > 0


cdef inline void count_lone_markers(Axis* axis, double value) noexcept nogil:
    """Count the markers since the measurements last varied. If they are most of all the markers, forget the range.

    When a unit changes so that 0 and 1 become 0 and 255, the 255 looks like a marker, and the measurements stay at 0.
    An unbroken run of one marker is only an outage, so the range is kept until a different value comes.
    """
    cdef Extremes* extremes = &axis.extremes
    if not is_marker(axis, value):
        extremes.n_lone_markers *= value == extremes.latest_measured
        extremes.latest_measured = value
    else:
        extremes.n_lone_markers += 1
        if value != extremes.latest and extremes.n_lone_markers >= max(
            tuning.MIN_LONE_MARKERS, tuning.MAX_LONE_MARKER_SHARE * count_markers(axis)
        ):
            clear_extremes(axis)
            axis.middle = axis.reach = 0
    extremes.latest = value


cdef inline bint watch_for_markers(Axis* axis, double value) noexcept nogil:
    """Add a value to what the axis knows of its markers, and return whether that restarted its scale."""
    cdef Extremes* extremes = &axis.extremes
    cdef bint is_new = False
    if is_between_extremes(extremes, value):  # Nearly every value of a dense vector takes this short way.
        extremes.n_lone_markers = 0
    else:
        count_lone_markers(axis, value)
        is_new = not count_if_extreme(extremes, value)
    if is_new:
        if contest_markers(axis, value):
            return False
        insert_extreme(extremes, value)
    extremes.n_values += 1
    # A range can come to hold enough values without a new extreme, so each doubling of the count is checked too.
    if (is_new or extremes.n_values & (extremes.n_values - 1) == 0) and extremes.n_values >= tuning.MIN_RANGE_VALUES:
        return update_reach(axis)
    return False
