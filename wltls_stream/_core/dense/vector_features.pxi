# The pair features of a vector and each listed class. rerank/pair_features.pxd lists them.

cdef inline NeighborStats stats_of_one(float distance, float bandwidth) noexcept nogil:
    """Return the statistics that a single exemplar at that squared distance would give."""
    cdef float pow2 = 1 / ((distance + bandwidth) * (distance + bandwidth))
    cdef float cauchy = 1 / (1 + distance / cauchy_width(bandwidth))
    return NeighborStats(
        nearest=distance, second=distance, pow2=pow2, pow6=pow2 * pow2 * pow2, cauchy=cauchy * cauchy * cauchy, slot=-1
    )


cdef NeighborStats describe_class(
    const DenseIndex* index, const Context* context, const Direction* direction, Shortlist* shortlist, Py_ssize_t i,
    int skipped_slot,
) noexcept nogil:
    """Write the features at position i, before their logarithms. The class's mean stands in if it has no exemplar."""
    cdef const Prototype* prototype = prototype_of(index, shortlist.classes[i])
    cdef float** features = shortlist.features
    cdef int n_exemplars = prototype.n_exemplars - (skipped_slot >= 0)
    cdef float cosine = mean_cosine(index, direction, shortlist.classes[i]), bandwidth = index.bandwidth
    cdef float mean_distance = max(2 - 2 * cosine, 0) + MIN_DISTANCE
    if n_exemplars:
        direction = in_scale_of(index, direction, shortlist.classes[i])
        stats = kernels.neighbor_stats(index, direction, prototype, skipped_slot)
    else:
        stats = stats_of_one(mean_distance, bandwidth)
    shortlist.examples[i] = min(
        prototype.examples * count_decay(&context.clock, prototype.epoch, prototype.examples), 1e30
    )
    if prototype.examples == 0:  # Its score is UNSEEN_BIAS, which is only meant for the search.
        features[pair.LINEAR_SCORE][i] = 0
    features[pair.VECTOR_LOG_EXAMPLES][i] = max(shortlist.examples[i], 1)
    features[pair.VECTOR_INVERSE_EXAMPLES][i] = 1 / features[pair.VECTOR_LOG_EXAMPLES][i]
    features[pair.MEAN_COSINE][i] = tuning.MEAN_WEIGHT * cosine
    features[pair.MEAN_CLOSENESS][i] = mean_distance + bandwidth
    features[pair.NEAREST_CLOSENESS][i] = stats.nearest + bandwidth
    features[pair.KERNEL_POW2][i], features[pair.KERNEL_POW6][i] = stats.pow2, stats.pow6
    features[pair.KERNEL_CAUCHY][i] = stats.cauchy
    features[pair.LOG_EXEMPLARS][i], features[pair.HAS_NO_EXEMPLAR][i] = max(n_exemplars, 1), n_exemplars == 0
    features[pair.EXEMPLAR_MATCH][i] = 1 - stats.nearest / bandwidth if n_exemplars and stats.nearest < bandwidth else 0
    return stats


cdef void find_vector_features(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, const Direction* direction,
    Shortlist* shortlist, ExemplarRef left_out,
) noexcept nogil:
    """Write the listed classes' pair features and `neighbor_stats`, as if the exemplar `left_out` were not stored."""
    cdef const int32_t* classes = shortlist.classes
    cdef float** features = shortlist.features
    cdef Py_ssize_t i, n = shortlist.n
    cdef int skipped_slot
    for i in range(n):
        prefetch(prototype_of(index, classes[i]))
    for i in range(pair.N_VECTOR_FEATURES):
        memset(features[i] + n, 0, 4 * (padded(n) - n))
    linear_scores(index, direction, classes, n, features[pair.LINEAR_SCORE])
    for i in range(n):
        if i + 1 < n:
            prefetch_bytes(mean_of(index, classes[i + 1]), min(4 * index.stride, <size_t>1536))
            prefetch_bytes(prototype_of(index, classes[i + 1]).exemplars, 1024)
        skipped_slot = left_out.slot if classes[i] == left_out.class_id else -1
        work.neighbor_stats[i] = describe_class(index, context, direction, shortlist, i, skipped_slot)
    kernels.scaled_logs(features[pair.VECTOR_LOG_EXAMPLES], n, 1)
    kernels.scaled_logs(features[pair.MEAN_CLOSENESS], n, -1)
    kernels.scaled_logs(features[pair.NEAREST_CLOSENESS], n, -1)
    kernels.scaled_logs(features[pair.KERNEL_POW2], n, 1 / 2.0)
    kernels.scaled_logs(features[pair.KERNEL_POW6], n, 1 / 6.0)
    kernels.scaled_logs(features[pair.KERNEL_CAUCHY], n, 1)
    kernels.scaled_logs(features[pair.LOG_EXEMPLARS], n, 1)


cdef Py_ssize_t nearest_position(const DenseWorkspace* work, Py_ssize_t n_listed) noexcept nogil:
    """Return the position of the listed class that has the nearest exemplar."""
    cdef Py_ssize_t i, best = 0
    for i in range(n_listed):
        best = i if work.neighbor_stats[i].nearest < work.neighbor_stats[best].nearest else best
    return best


cdef void update_bandwidth(DenseIndex* index, const DenseWorkspace* work, Py_ssize_t n_listed) noexcept nogil:
    """Follow the geometric mean of the distance to the nearest exemplar, leaving out matches within the bandwidth."""
    cdef double target = tuning.BANDWIDTH_SHARE * work.neighbor_stats[nearest_position(work, n_listed)].nearest
    cdef double window = min(index.n_examples / 4.0 + 1, tuning.BANDWIDTH_WINDOW)
    if index.bandwidth == 0:
        index.bandwidth = target
    elif target > tuning.BANDWIDTH_SHARE * index.bandwidth:
        index.bandwidth *= exponential(natural_log(target / index.bandwidth) / window)
