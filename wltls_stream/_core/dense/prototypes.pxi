# One class's mean, weights and links. The weights include a multiple of the mean's direction, so that part is taken
# out before the mean changes, and put back afterwards.

cdef inline void take_mean_out_of_weights(DenseIndex* index, int32_t class_id) noexcept nogil:
    kernels.add_mean_direction(index, class_id, -1)


cdef void put_mean_into_weights(DenseIndex* index, int32_t class_id) noexcept nogil:
    cdef float squares = kernels.dot_floats(mean_of(index, class_id), mean_of(index, class_id), index.stride)
    squares += tuning.BIAS_COORDINATE * tuning.BIAS_COORDINATE
    prototype_of(index, class_id).mean_scale = <float>1 / sqrtf(squares)
    kernels.add_mean_direction(index, class_id, 1)


cdef void add_to_mean(DenseIndex* index, int32_t class_id, const float* z, double weight) noexcept nogil:
    cdef Prototype* prototype = prototype_of(index, class_id)
    cdef float* mean = mean_of(index, class_id)
    cdef float moved, rate = weight / (prototype.examples + weight), tiny = 1e-24, zero = 0
    if prototype.examples:
        take_mean_out_of_weights(index, class_id)
    else:
        bias_of(index, class_id)[0] = 0
    prototype.examples += weight
    for i in range(index.stride):
        moved = mean[i] + rate * (z[i] - mean[i])
        mean[i] = moved if moved * moved > tiny else zero  # This keeps slow subnormal numbers away.
    put_mean_into_weights(index, class_id)


cdef void choose_rivals(const DenseWorkspace* work, int32_t class_id, int32_t* rivals) noexcept nogil:
    """Write the first N_EXEMPLAR_RIVALS neighbors other than the class. Its own id fills any spare slots."""
    cdef Py_ssize_t i, n = 0
    for i in range(work.n_neighbors):
        if work.neighbors[i] != class_id and n < N_EXEMPLAR_RIVALS:
            rivals[n] = work.neighbors[i]
            n += 1
    for i in range(n, N_EXEMPLAR_RIVALS):
        rivals[i] = class_id


cdef void step_against_rivals(
    DenseIndex* index, const Direction* direction, int32_t class_id, const int32_t* rivals, float lr
) noexcept nogil:
    """Take a softmax step on the weights of the class and of those rivals that have had a vector.

    The direction is in the class's scale, so during a conversion the rivals in the other scale are left out.
    """
    cdef int32_t classes[N_EXEMPLAR_RIVALS + 1]
    cdef int i, n = 1
    cdef bint shares_scale
    classes[0] = class_id
    for i in range(N_EXEMPLAR_RIVALS):
        classes[n] = rivals[i]
        shares_scale = is_unconverted(index, rivals[i]) == is_unconverted(index, class_id)
        n += rivals[i] != class_id and prototype_of(index, rivals[i]).examples > 0 and shares_scale
    kernels.step_class_weights(index, direction, classes, n, tuning.PROTOTYPE_LR * lr)


cdef void add_link(DenseIndex* index, int32_t source, int32_t target, uint64_t* random_state) noexcept nogil:
    """Link one class to another, in a spare slot or else in a random one."""
    cdef int32_t* links = links_of(index, source)
    cdef int i, slot = -1
    for i in range(N_LINKS):
        if links[i] == target:
            return
        slot = i if links[i] == source else slot
    links[slot if slot >= 0 else <int>random_below(random_state, N_LINKS)] = target


cdef void link_class(DenseIndex* index, const DenseWorkspace* work, int32_t class_id, uint64_t* state) noexcept nogil:
    """Link a class both ways with the neighbors that the search ranked above it, so that the next search finds it."""
    cdef Py_ssize_t i, max_links = tuning.LATER_LINKS if prototype_of(index, class_id).examples else tuning.FIRST_LINKS
    for i in range(min(work.n_neighbors, max_links)):
        if work.neighbors[i] == class_id:
            return
        add_link(index, class_id, work.neighbors[i], state)
        add_link(index, work.neighbors[i], class_id, state)


cdef void decay_prototype(DenseIndex* index, int32_t class_id, double decay) noexcept nogil:
    """Multiply what the class's weights have learned, and the weight behind its mean, by `decay`."""
    cdef int16_t* weights = weights_of(index, class_id)
    cdef float factor = decay
    if prototype_of(index, class_id).examples == 0:
        return
    prototype_of(index, class_id).examples *= decay
    take_mean_out_of_weights(index, class_id)
    for i in range(index.stride):
        weights[i] = <int16_t>(weights[i] * factor + (<float>0.5 if weights[i] > 0 else <float>-0.5))
    bias_of(index, class_id)[0] *= factor
    kernels.add_mean_direction(index, class_id, 1)


cdef bint apply_lazy_decay(DenseIndex* index, const Context* context, int32_t class_id) noexcept nogil:
    """Apply the forgetting since the class's epoch, and return whether there was any."""
    cdef Prototype* prototype = prototype_of(index, class_id)
    if prototype.epoch == context.clock.epoch:
        return False
    decay_prototype(index, class_id, count_decay(&context.clock, prototype.epoch, prototype.examples))
    prototype.epoch = context.clock.epoch
    return True


cdef void remove_prototype(DenseIndex* index, int32_t class_id, bint is_last_class) noexcept nogil:
    """Forget a removed class. Moments of a single value are that value, so those that could be its own go too."""
    clear_prototype(index, class_id, REMOVED_BIAS)
    for i in range(index.n_axes):
        memset(&axes_of(index)[i].window, 0, sizeof(Moments))
        if count_markers(axes_of(index) + i) == 0:  # The extremes could be its own too, but markers depend on them.
            clear_extremes(axes_of(index) + i)
    if is_last_class:
        memset(axes_of(index), 0, index.n_axes * sizeof(Axis))
