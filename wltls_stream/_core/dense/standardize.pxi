# From a record's dense columns to its direction.

cdef inline double clip_huge(double value) noexcept nogil:
    """Clip a value so that its square is finite."""
    return 1e150 if value > 1e150 else -1e150 if value < -1e150 else value


cdef void gather_values(const DenseIndex* index, DenseWorkspace* work, const Featuriser* featuriser) noexcept nogil:
    """Write each axis's raw value, and the fingerprint of them all."""
    cdef double* values
    cdef Numbers numbers
    cdef uint64_t bits, fingerprint = 0
    for i in range(index.n_axes):
        work.values[i] = NAN
    for i in range(<size_t>featuriser.n_bindings):
        binding = featuriser.bindings + i
        if binding.column == NULL or binding.column.n_axes == 0:
            continue
        cell, values = featuriser.record.cells + binding.first_cell, work.values + binding.column.first_axis
        # Adding zero turns a negative zero into the usual one, so that both have one fingerprint.
        if binding.kind == VECTOR:
            numbers = cell.value.numbers
            for j in range(numbers.length):
                values[j] = clip_huge(number_at(&numbers, j)) + 0.0
        else:
            values[0] = clip_huge(cell.value.number) + 0.0
        for j in range(binding.column.n_axes):
            memcpy(&bits, values + j, 8)
            fingerprint += mix(bits + (binding.column.first_axis + j) * 0x9E3779B97F4A7C15ULL)
    work.fingerprint = fingerprint


cdef void standardize(const DenseIndex* index, DenseWorkspace* work) noexcept nogil:
    """Turn the raw values into z-scores, and those into the direction. A missing value scores 0."""
    cdef const Axis* axes = axes_of(index)
    cdef const double* values = work.values
    cdef float* scores = work.direction.z
    cdef double z, limit = tuning.MAX_Z_SCORE, far_score = 0
    for i in range(index.n_axes):
        if not is_marker(axes + i, values[i]):
            z = (values[i] - axes[i].centre) * axes[i].inverse
        elif count_markers(axes + i):
            far_score = far_score or marker_score(index)
            z = far_score * marker_rank(axes + i, values[i])
        else:  # Nothing has been learned about it, so it counts as missing.
            z = 0
        z = limit if z > limit else -limit if z < -limit else z
        scores[i] = z if z * z > 1e-24 else 0  # The test fails for NaN, and keeps slow subnormal numbers away.
    for i in range(index.n_axes, index.stride):
        scores[i] = 0
    kernels.normalize_quantize(&work.direction, index.stride)
    add_old_direction(index, work, &work.direction, &work.old_direction)


cdef void read_vector(const DenseIndex* index, DenseWorkspace* work, const Featuriser* featuriser) noexcept nogil:
    gather_values(index, work, featuriser)
    standardize(index, work)
