# One step of diagonal AROW (Crammer, Kulesza and Dredze, 2009) on each edge that learns. For the values x:
#   rate = 1 / (sum(variance * x ** 2) + regulariser)    step = (y - f) * rate
#   mean += step * variance * x                          variance -= rate * (variance * x) ** 2
# `plan_update` finds the rates and steps, and how many weights each row gains. The caller then makes room for those.

cdef inline Py_ssize_t plan_new_weights(Update* update, float min_error, double square) noexcept nogil:
    """Count a sparse row's variance as if it had no weights yet, and return on how many edges it would get one."""
    cdef Py_ssize_t first, n = 0
    cdef double* variances
    cdef const float* residuals
    cdef Floats residual
    for first in range(0, update.n_edges, 16):
        variances, residuals = update.new_variances + first, update.residuals + first
        residual = load(residuals)
        n += count_bits(
            ~less_bits(maximum(residual, negate(residual)), splat(min_error)) & first_lanes(update.n_edges - first)
        )
        for lane in range(16):
            variances[lane] += square if fabsf(residuals[lane]) >= min_error else 0
    return n


cdef inline void plan_sparse(
    Update* update, Py_ssize_t i, const Row* row, double square, uint16_t* hits
) noexcept nogil:
    """List the row's weights on edges that learn, and add its part to those edges' variances."""
    cdef const uint16_t* edges = sparse_edges(row)
    cdef const float* variances = sparse_means(row, row_capacity(row.n)) + row_capacity(row.n)
    cdef const uint8_t* is_learning = update.is_learning
    cdef float min_error = update.min_errors[i]
    cdef Py_ssize_t j, n_hits = 0, n_new = plan_new_weights(update, min_error, square) if min_error < INFINITY else 0
    cdef int edge, was_counted_as_new
    for j in range(row.n):
        hits[n_hits] = j
        n_hits += is_learning[edges[j]]
    for j in range(n_hits):
        edge = edges[hits[j]]
        was_counted_as_new = update.errors[edge] >= min_error
        update.variance_changes[edge] += (<double>variances[hits[j]] - was_counted_as_new) * square
        n_new -= was_counted_as_new
    update.n_hits[i], update.n_new[i] = n_hits, n_new


cdef void plan_update(Update* update, const Inputs* inputs, double regulariser) noexcept nogil:
    """Find the weights that will move, and from their variances each edge's rate and step. No row is changed."""
    cdef Py_ssize_t i, j, n_dense = 0, n_chunks = update.n_chunks
    cdef const Row* row
    cdef const float* variances
    cdef const float* prefetched
    cdef const int32_t* chunks = update.chunks
    cdef uint16_t* hits = update.hits
    cdef float* dense_sums = update.dense_variances
    cdef double square, sparse_sum
    cdef int edge, length
    cdef Floats squares
    memset(update.new_variances, 0, padded(update.n_edges) * sizeof(double))
    for i in range(inputs.n):
        row = inputs.rows[i]
        square = <double>inputs.values[i] * inputs.values[i]
        if row.n_chunks == 0:
            plan_sparse(update, i, row, square, hits)
            hits += update.n_hits[i]
            continue
        variances = dense_variances(row)
        length = 16 * row.n_chunks
        squares = splat(square)
        prefetched = dense_variances(inputs.dense_rows[n_dense + PREFETCHED_ROWS])
        n_dense += 1
        for j in range(n_chunks):
            edge = chunks[j]
            prefetch(prefetched + edge)
            accumulate(dense_sums + edge, mul(load(variances + edge), squares) if edge < length else squares)
        update.n_hits[i] = update.n_new[i] = 0
    for j in range(update.n_edges):
        edge = update.edges[j]
        sparse_sum = max(update.new_variances[j] + update.variance_changes[edge], 0.0)
        update.rates[edge] = 1 / (dense_sums[edge] + sparse_sum + regulariser)
        update.steps[edge] = update.residuals[j] * update.rates[edge]


cdef Py_ssize_t apply_update(Update* update, const Inputs* inputs) noexcept nogil:
    """Take the planned step, and return the number of new weights. The rows must have room for them."""
    cdef Py_ssize_t i, added = 0
    cdef const uint16_t* hits = update.hits
    cdef Row* row
    for i in range(inputs.n):
        row = inputs.rows[i]
        added -= row.n
        if row.n_chunks:
            step_dense(update, row, inputs.values[i], inputs.rows[min(i + 2, inputs.n - 1)])
        elif update.n_hits[i] | update.n_new[i]:
            step_sparse(update, i, row, inputs.values[i], hits)
        hits += update.n_hits[i]
        added += row.n
    return added


cdef inline void step_dense(const Update* update, Row* row, float value, const Row* later_row) noexcept nogil:
    """Update a dense row by whole chunks, and prefetch a later row. An edge that does not learn has a step of 0."""
    cdef float* means = dense_means(row)
    cdef const float* prefetched = dense_means(later_row if later_row.n_chunks else row)
    cdef float* variances = dense_variances(row)
    cdef const float* rates = update.rates
    cdef const float* steps = update.steps
    cdef const int32_t* chunks = update.chunks
    cdef Floats variance, scaled, rate, new_variance, ceiling, one = splat(1)
    cdef Py_ssize_t j, n_chunks = update.n_chunks
    cdef int edge, length = 16 * row.n_chunks, added = 0
    cdef bint has_absent_weights = row.n < length
    for j in range(n_chunks):
        edge = chunks[j]
        if edge >= length:
            continue
        prefetch(prefetched + edge)
        variance = load(variances + edge)
        rate = load(rates + edge)
        scaled = mul(variance, splat(value))
        accumulate(means + edge, mul(load(steps + edge), scaled))
        new_variance = maximum(sub(variance, mul(mul(rate, scaled), scaled)), splat(MIN_VARIANCE))
        if has_absent_weights:  # A weight that learns must get a variance below 1, which marks it as present.
            ceiling = where_less(splat(0), rate, splat(MAX_VARIANCE), one)
            new_variance = minimum(new_variance, ceiling)
            added += count_bits(less_bits(ceiling, variance))
        store(variances + edge, new_variance)
    row.n += added


cdef inline float variance_after(float variance, float scaled, float rate) noexcept nogil:
    return min(max(variance - rate * scaled * scaled, MIN_VARIANCE), MAX_VARIANCE)


cdef inline void step_sparse(Update* update, Py_ssize_t i, Row* row, float value, const uint16_t* hits) noexcept nogil:
    """Update the weights that a sparse row has on edges that learn, and append its new ones."""
    cdef Py_ssize_t j, hit, n = row.n, n_after = n + update.n_new[i], n_hits = update.n_hits[i]
    cdef int32_t this_input = i + 1
    cdef uint16_t* edges = sparse_edges(row)
    cdef float* means = sparse_means(row, row_capacity(n_after))
    cdef float* variances = means + row_capacity(n_after)
    cdef const float* rates = update.rates
    cdef const float* steps = update.steps
    cdef const int32_t* learning = update.edges
    cdef int32_t* last_input = update.last_input
    cdef float scaled, min_error = update.min_errors[i]
    cdef int edge
    for j in range(n_hits):
        hit = hits[j]
        edge = edges[hit]
        scaled = variances[hit] * value
        means[hit] += steps[edge] * scaled
        variances[hit] = variance_after(variances[hit], scaled, rates[edge])
        last_input[edge] = this_input
    while n < n_after:  # To avoid a branch, every edge is written, and is overwritten unless it gets a new weight.
        edge = learning[0]
        learning += 1
        edges[n] = edge
        means[n] = steps[edge] * value
        variances[n] = variance_after(1, value, rates[edge])
        n += (last_input[edge] != this_input) & (update.errors[edge] >= min_error)
    row.n = n
