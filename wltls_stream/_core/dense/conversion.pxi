# After a change of scale, each example converts a few classes, from the last id down. Until all are done, a vector has
# a direction in both scales, and each class sees the one in its own. So answers are sound throughout a conversion.

cdef inline float clip_z(float z) noexcept nogil:
    cdef float limit = tuning.MAX_Z_SCORE, tiny = 1e-24, zero = 0
    z = limit if z > limit else -limit if z < -limit else z
    return z if z * z > tiny else zero


cdef void load_conversion(const DenseIndex* index, DenseWorkspace* work) noexcept nogil:
    """Copy the ratios and shifts into arrays, over which loops vectorise. Padding and later axes do not change."""
    for i in range(index.stride):
        axis = axes_of(index) + i
        work.ratios[i], work.shifts[i] = axis.ratio if axis.ratio else 1, axis.shift


cdef void convert_z(float* z, const DenseWorkspace* work, size_t stride) noexcept nogil:
    for i in range(stride):
        z[i] = clip_z(z[i] * work.ratios[i] + work.shifts[i])


cdef void add_old_direction(
    const DenseIndex* index, DenseWorkspace* work, Direction* direction, Direction* old
) noexcept nogil:
    """During a conversion, write the direction in the old scale to `old`, and attach it."""
    if index.n_unconverted == 0:
        return
    load_conversion(index, work)
    for i in range(index.stride):
        old.z[i] = clip_z((direction.z[i] - work.shifts[i]) / work.ratios[i])
    kernels.normalize_quantize(old, index.stride)
    direction.old = old


cdef void decode_in_both_scales(const DenseIndex* index, DenseWorkspace* work, ExemplarRef ref) noexcept nogil:
    """Write an exemplar to `work.replayed`, as a direction that every class can score."""
    cdef const Exemplar* exemplar = exemplar_at(index, prototype_of(index, ref.class_id), ref.slot)
    kernels.decode_exemplar(exemplar, index.stride, &work.replayed, True)
    if is_unconverted(index, ref.class_id):
        load_conversion(index, work)
        convert_z(work.replayed.z, work, index.stride)
        kernels.normalize_quantize(&work.replayed, index.stride)
    add_old_direction(index, work, &work.replayed, &work.old_replayed)


cdef void convert_class(DenseIndex* index, DenseWorkspace* work, int32_t class_id) noexcept nogil:
    cdef const Prototype* prototype = prototype_of(index, class_id)
    if prototype.examples:
        take_mean_out_of_weights(index, class_id)
        convert_z(mean_of(index, class_id), work, index.stride)
        put_mean_into_weights(index, class_id)
    for i in range(prototype.n_exemplars):
        exemplar = exemplar_at(index, prototype, i)
        kernels.decode_exemplar(exemplar, index.stride, &work.replayed, True)
        convert_z(work.replayed.z, work, index.stride)
        kernels.encode_exemplar(work.replayed.z, index.stride, exemplar)


cdef void continue_conversion(DenseIndex* index, DenseWorkspace* work) noexcept nogil:
    """Convert whole classes until one example's share of the work is done."""
    cdef size_t n_values = 0
    if index.n_unconverted == 0:
        return
    load_conversion(index, work)
    while index.n_unconverted and n_values < tuning.CONVERTED_VALUES:
        index.n_unconverted -= 1
        convert_class(index, work, index.n_unconverted)
        n_values += (2 + prototype_of(index, index.n_unconverted).n_exemplars) * index.stride
    if index.n_unconverted == 0:  # A shift could give away the vector of a class that is removed later.
        for i in range(index.n_axes):
            axes_of(index)[i].ratio = axes_of(index)[i].shift = 0
