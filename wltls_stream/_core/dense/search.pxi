# Finding the classes that a direction is near: by a scan of them all, or by a beam search along their links.
# As in every selection, a cost is the bits of a float that is not negative, and the lowest is best.

cdef enum:
    MAX_BEAM = 1024
    SCORED_AT_ONCE = 256


cdef struct Query:
    const DenseIndex* index
    const Direction* direction
    bint by_mean  # It ranks the classes by the cosine of their means, and not by their weights.


cdef float mean_cosine(const DenseIndex* index, const Direction* direction, int32_t class_id) noexcept nogil:
    """Return the cosine between the direction and the class's mean, both with their bias coordinate."""
    direction = in_scale_of(index, direction, class_id)
    cdef float dot = kernels.dot_floats(mean_of(index, class_id), direction.z, index.stride)
    cdef float bias = tuning.BIAS_COORDINATE
    return (dot / bias + bias) * direction.bias * prototype_of(index, class_id).mean_scale


cdef void linear_scores(
    const DenseIndex* index, const Direction* direction, const int32_t* classes, Py_ssize_t n, float* scores
) noexcept nogil:
    """Write each class's score for the direction in its own scale. `scores` must have room for whole chunks."""
    cdef float old_scores[16]
    kernels.linear_scores(index, direction, classes, n, scores)
    if index.n_unconverted == 0:
        return
    for first in range(0, n, 16):
        kernels.linear_scores(index, direction.old, classes + first, min(n - first, 16), old_scores)
        for i in range(first, min(n, first + 16)):
            if is_unconverted(index, classes[i]):
                scores[i] = old_scores[i - first]


cdef void find_class_costs(const Query* query, const int32_t* classes, Py_ssize_t n, int32_t* costs) noexcept nogil:
    """Write how far each class's score is below a ceiling that no score passes."""
    cdef float scores[SCORED_AT_ONCE]
    cdef float ceiling = 1 if query.by_mean else 256, zero = 0
    cdef Py_ssize_t first = 0, i, count
    while first < n:
        count = min(n - first, <Py_ssize_t>SCORED_AT_ONCE)
        if query.by_mean:
            for i in range(count):
                if prototype_of(query.index, classes[first + i]).examples:
                    scores[i] = mean_cosine(query.index, query.direction, classes[first + i])
                else:
                    scores[i] = bias_of(query.index, classes[first + i])[0]
        else:
            linear_scores(query.index, query.direction, classes + first, count, scores)
        for i in range(count):
            scores[i] = max(zero, ceiling - scores[i])
        memcpy(costs + first, scores, 4 * count)
        first += count


cdef void scan_classes(const Query* query, DenseWorkspace* work, Py_ssize_t k, int32_t step) noexcept nogil:
    """Leave the k best of every `step`-th class in `work.found`."""
    cdef Candidates* found = &work.found
    cdef int32_t i, n, first = 0
    found.n = 0
    while first < query.index.n_rows:
        n, ids = min((query.index.n_rows - first + step - 1) // step, <int>MAX_SCANNED_CLASSES), found.ids + found.n
        for i in range(n):
            ids[i] = first + i * step
        find_class_costs(query, ids, n, found.costs + found.n)
        found.n += n
        first += n * step
        if found.n > k or first >= query.index.n_rows:
            kernels.keep_cheapest(found, &work.sorter, k)


cdef inline bint mark_visited(uint8_t* visited, int32_t class_id) noexcept nogil:
    """Set the class's bit, and return whether this is its first visit."""
    cdef bint is_new = not visited[class_id >> 3] >> (class_id & 7) & 1
    visited[class_id >> 3] |= 1 << (class_id & 7)
    return is_new


cdef Py_ssize_t insert_in_beam(Candidates* beam, uint8_t* is_open, int32_t cost, int32_t class_id) noexcept nogil:
    """Insert a class in order, drop the beam's last, and return where the class went."""
    cdef Py_ssize_t middle, low = 0, high = beam.n - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cost < beam.costs[middle] else (middle + 1, high)
    memmove(beam.costs + low + 1, beam.costs + low, 4 * (beam.n - 1 - low))
    memmove(beam.ids + low + 1, beam.ids + low, 4 * (beam.n - 1 - low))
    memmove(is_open + low + 1, is_open + low, beam.n - 1 - low)
    beam.costs[low], beam.ids[low], is_open[low] = cost, class_id, True
    return low


cdef inline float cost_at(const Candidates* beam, Py_ssize_t i) noexcept nogil:
    cdef float cost
    memcpy(&cost, beam.costs + i, 4)
    return cost


cdef void follow_links(const Query* query, DenseWorkspace* work, Py_ssize_t width) noexcept nogil:
    """Start a beam from an even sample of the classes, and expand its best open class until none is promising."""
    cdef const DenseIndex* index = query.index
    cdef Candidates* beam = &work.found
    cdef uint8_t is_open[MAX_BEAM]
    cdef int32_t linked[N_LINKS]
    cdef int32_t costs[N_LINKS]
    cdef Py_ssize_t i, n, at = 0
    cdef float max_gap = tuning.MAX_EXPANDED_SCORE_GAP
    if query.by_mean:  # A cosine counts this many times in a score.
        max_gap /= tuning.MEAN_WEIGHT
    scan_classes(query, work, width, <int32_t>(sqrt(index.n_rows) / 2))
    memset(is_open, True, beam.n)
    memset(work.visited, 0, index.n_rows // 8 + 1)
    for i in range(beam.n):
        mark_visited(work.visited, beam.ids[i])
    while at < beam.n and (at < tuning.MIN_EXPANDED_CLASSES or cost_at(beam, at) < cost_at(beam, 0) + max_gap):
        is_open[at], n = False, 0
        for i in range(N_LINKS):
            linked[n] = links_of(index, beam.ids[at])[i]
            n += mark_visited(work.visited, linked[n])
        for i in range(n):
            prefetch_bytes(weights_of(index, linked[i]), min(2 * index.stride, <size_t>256))
            prefetch(bias_of(index, linked[i]))
        find_class_costs(query, linked, n, costs)
        for i in range(n):
            if costs[i] < beam.costs[beam.n - 1]:
                at = min(at, insert_in_beam(beam, is_open, costs[i], linked[i]))
                prefetch_bytes(links_of(index, linked[i]), 4 * N_LINKS)
        while at < beam.n and not is_open[at]:
            at += 1


cdef void search_classes(Query query, DenseWorkspace* work, const Context* context, Py_ssize_t k) noexcept nogil:
    """Leave k classes in `work.found`, best first. The model must have so many."""
    cdef Py_ssize_t width = max(tuning.MIN_BEAM, min(<Py_ssize_t>sqrt(context.classes.n), MAX_BEAM))
    work.n_ranked = 0
    if context.classes.n > MAX_SCANNED_CLASSES and k <= width:
        follow_links(&query, work, width)
        # Removed classes rank last, so the beam has k others unless its k-th is a removed one.
        if context.classes.records[work.found.ids[k - 1]].path != NO_PATH:
            return
    scan_classes(&query, work, k, 1)


cdef void find_neighbors(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, const Direction* direction, Py_ssize_t k
) noexcept nogil:
    """Write at least k neighbors, or every class. With few axes, the best by mean and by weights take turns."""
    cdef Py_ssize_t i, n = 0
    k = min(max(k, N_EXEMPLAR_RIVALS + 1), context.classes.n)
    search_classes(Query(index=index, direction=direction, by_mean=False), work, context, k)
    memcpy(work.neighbors, work.found.ids, 4 * k)
    work.n_neighbors = k
    if index.n_axes >= tuning.MIN_LINEAR_AXES or k == context.classes.n:
        return
    cdef const int32_t* by_weights = <int32_t*>memcpy(work.neighbors + k, work.neighbors, 4 * k)
    search_classes(Query(index=index, direction=direction, by_mean=True), work, context, k)
    for i in range(k):
        work.visited[by_weights[i] >> 3] = work.visited[work.found.ids[i] >> 3] = 0
    for i in range(2 * k):
        class_id = by_weights[i // 2] if i % 2 else work.found.ids[i // 2]
        if n < k and mark_visited(work.visited, class_id):
            work.neighbors[n] = class_id
            n += 1


cdef inline Query example_query(const DenseIndex* index, const DenseWorkspace* work) noexcept nogil:
    return Query(index=index, direction=&work.direction, by_mean=index.n_axes < tuning.MIN_LINEAR_AXES)


cdef const int32_t* rank_by_vector(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, Py_ssize_t k
) noexcept nogil:
    """Return the k best classes for the example's vector, or all that there are."""
    k = min(k, context.classes.n)
    if work.n_ranked != k:
        search_classes(example_query(index, work), work, context, k)
        work.n_ranked = k
    return work.found.ids


cdef double vector_cost(const DenseIndex* index, const DenseWorkspace* work, int32_t class_id) noexcept nogil:
    """Return a number that orders the classes as `rank_by_vector` does."""
    cdef Query query = example_query(index, work)
    cdef int32_t cost
    find_class_costs(&query, &class_id, 1, &cost)
    return cost
