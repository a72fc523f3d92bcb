from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from ..columns.numbers cimport inner_half_spread
from ..kernels.table cimport Kernels, chosen_kernels
from ..predict.sighting cimport bounded
from ..state.work cimport Sighting
from ..store.columns cimport NUMBER
from ..store.space cimport Kept, Moments, Profile, axes_of, farthest, kept_at, mean_of, profile_of
from .bursts cimport is_bursting
from .profiles cimport lean_on_mean

cdef const Kernels* kernels = chosen_kernels()
cdef double FEW = 16  # Values. From then on, one counts as no further out than WILDEST standard deviations.
cdef double WILDEST = 16
cdef double EARLY = 64  # Values.
cdef uint64_t LAST_EARLY_AGE = 1024
cdef double MOST_SPREADS = 16  # A number's deviation is at most so many times what its quantiles say.
cdef double MATERIAL = 0.01  # A mean squared change of z that is worth a conversion.
cdef double SHORTEST_MEMORY = 1000


cdef inline double inverse_for(double variance) noexcept nogil:
    return 1 / sqrt(variance) if variance > 1e-300 else 0


cdef inline void add_value(Moments* moments, double gap, double memory) noexcept nogil:
    """`gap` is the value less the mean."""
    moments.count += 1
    cdef double rate = 1 / min(moments.count, memory)
    moments.mean += rate * gap
    moments.variance = (1 - rate) * (moments.variance + rate * gap * gap)


cdef void restrain(Axis* axis, const Column* column) noexcept nogil:
    """An outlier among the first values would otherwise flatten the rest for good."""
    cdef double most = MOST_SPREADS * 2 * inner_half_spread(column) if column.n_sampled >= 6 else 0
    cdef double median = bounded(column.sample[column.n_sampled // 2]) if most else 0
    if 0 < most * most < axis.running.variance:
        axis.running.variance = most * most
        axis.running.mean = axis.running.mean if fabs(axis.running.mean - median) < most else median


cdef void start_axis(Axis* axis, const Column* column) noexcept nogil:
    """From a number column's sample, which has the present value too."""
    cdef uint32_t i
    for i in range(column.n_sampled if column.n_sampled > 1 else 0):
        add_value(&axis.running, bounded(column.sample[i]) - axis.running.mean, 1e18)
    restrain(axis, column)
    axis.centre, axis.inverse = axis.running.mean, inverse_for(axis.running.variance)


cdef bint add_values(Space* space, const double* values, double memory) noexcept nogil:
    """Returns whether a scale has changed. An axis's first spread needs no conversion, since all its z were 0."""
    cdef Axis* axis
    cdef double gap
    cdef bint has_changed = False
    cdef size_t i
    for i in range(space.n_axes):
        axis, gap = axes_of(space) + i, values[i] - axes_of(space)[i].running.mean
        if gap != gap:
            continue
        if gap * gap > WILDEST * WILDEST * axis.running.variance > 0 and axis.running.count >= FEW:
            gap = WILDEST * sqrt(axis.running.variance) * (1 if gap > 0 else -1)
        add_value(&axis.running, gap, memory)
        if axis.inverse == 0:
            axis.centre = axis.running.mean if axis.running.count == 1 else axis.centre
            axis.inverse = inverse_for(axis.running.variance)
            has_changed |= axis.inverse != 0
    return has_changed


cdef bint challenge_moments(Model* model, const double* values, double memory) noexcept nogil:
    """A wild early value, or a unit that is gone, would flatten all that follow. So a far tighter window takes over.

    Later, and without forgetting, too much is stored in the old scale. A burst is tight because it has few classes.
    """
    cdef Axis* axis
    cdef bint has_changed = False, forgets = model.settings.forgetting > 0
    cdef size_t i
    for i in range(model.space.n_axes if forgets or model.space.age < LAST_EARLY_AGE else 0):
        axis = axes_of(&model.space) + i
        if values[i] != values[i] or axis.running.count <= FEW or axis.running.count > EARLY and not forgets:
            continue
        add_value(&axis.late, values[i] - axis.late.mean, 1e18)
        if axis.late.count < (FEW if axis.running.count <= EARLY else memory):
            continue
        if 0 < WILDEST * WILDEST * axis.late.variance < axis.running.variance and not is_bursting(model):
            axis.running.mean, axis.running.variance = axis.late.mean, axis.late.variance
            has_changed = True
        axis.late = Moments(mean=0, variance=0, count=0)
    return has_changed


cdef void drop_traces(Space* space, bint is_all) noexcept nogil:
    """Moments of one value are that value, which must not outlive its class."""
    cdef size_t i
    for i in range(space.n_axes):
        memset(&axes_of(space)[i].late, 0, sizeof(Moments))
    memset(axes_of(space), 0, is_all * space.n_axes * sizeof(Axis))


cdef double plan_conversion(const Space* space, Sighting* sighting) noexcept nogil:
    """Returns how much z would change. What lacks an axis lies at its centre, so if most do, they stay there."""
    cdef const Axis* axis
    cdef double ratio, shift, inverse, change = 0
    cdef size_t i
    for i in range(space.stride):
        axis, ratio, shift = axes_of(space) + i, 1, 0
        inverse = inverse_for(axis.running.variance)
        if inverse and axis.inverse:
            ratio = max(1e-9, min(inverse / axis.inverse, 1e9))
            shift = max(-1e9, min((axis.centre - axis.running.mean) * inverse, 1e9))
        change += shift * shift + (ratio - 1 / ratio) * (ratio - 1 / ratio) / 4
        sighting.ratios[i], sighting.shifts[i] = ratio, shift if 2 * axis.running.count > space.examples else 0
    return change / space.n_axes


cdef void convert(float* standard, const Sighting* sighting, size_t stride) noexcept nogil:
    cdef float z, limit = farthest(), tiny = 1e-24, zero = 0
    cdef size_t i
    for i in range(stride):
        z = standard[i] * sighting.ratios[i] + sighting.shifts[i]
        z = limit if z > limit else -limit if z < -limit else z
        standard[i] = z if z * z > tiny else zero


cdef void take_up_moments(Space* space, Sighting* sighting) noexcept nogil:
    cdef Axis* axis
    cdef Profile* profile
    cdef Kept* kept
    cdef int32_t owner
    cdef size_t i
    for i in range(space.n_axes):
        axis = axes_of(space) + i
        if inverse_for(axis.running.variance):
            axis.centre, axis.inverse = axis.running.mean, inverse_for(axis.running.variance)
    for owner in range(space.n_rows):
        profile = profile_of(space, owner)
        if profile.examples:
            kernels.lean(space, owner, -1)
            convert(mean_of(space, owner), sighting, space.stride)
            lean_on_mean(space, owner)
        for i in range(profile.n_kept):
            kept = kept_at(space, profile, i)
            kernels.decode(kept, space.stride, &sighting.replayed, True)
            convert(sighting.replayed.standard, sighting, space.stride)
            kernels.encode(sighting.replayed.standard, space.stride, kept)


cdef bint follow_scale(Model* model, Work* work) noexcept nogil:
    """Add the example's values to the moments, and return whether it must be standardised again."""
    cdef Space* space = &model.space
    cdef const Column* column
    cdef double memory = max(1 / max(model.settings.forgetting, 1e-18), SHORTEST_MEMORY)
    cdef bint has_changed = add_values(space, work.sighting.values, memory)
    cdef Py_ssize_t i
    space.age += 1
    if not challenge_moments(model, work.sighting.values, memory) and space.age < space.next_check:
        return has_changed
    space.next_check = space.age + 1 + <uint64_t>min(space.age / 8.0, max(memory / 4, <double>space.n_rows))
    for i in range(work.featuriser.n_uses):
        column = work.featuriser.uses[i].column
        if column.length and column.kind == NUMBER:
            restrain(axes_of(space) + column.axis, column)
    if plan_conversion(space, &work.sighting) < MATERIAL:
        return has_changed
    take_up_moments(space, &work.sighting)
    return True
