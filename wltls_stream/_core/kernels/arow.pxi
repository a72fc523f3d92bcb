cdef enum:
    AHEAD = 4  # How many rows ahead to prefetch.


cdef void compute_margins(const Inputs* inputs, float offset, int n_edges, float* margins) noexcept nogil:
    cdef Py_ssize_t i, j, n_dense = 0
    cdef const Row* row
    cdef const float* means
    cdef const uint16_t* edges
    cdef float value
    cdef int edge
    cdef const Row** dense = inputs.dense_rows
    cdef float* dense_values = inputs.dense_values
    for edge in range(0, n_edges, 16):
        store(margins + edge, splat(offset))
    # Dense rows go first, so that no vector load waits for the sparse rows' single stores.
    for i in range(inputs.n):
        dense[n_dense] = inputs.rows[i]
        dense_values[n_dense] = inputs.values[i]
        n_dense += inputs.rows[i].vectors != 0
    for i in range(8 if n_dense else 0):  # Fill the last four, and the four that they prefetch.
        dense[n_dense + i] = dense[n_dense - 1]
        dense_values[n_dense + i] = 0
    for i in range(0, n_dense, 4):
        add_four_rows(dense + i, dense_values + i, margins)
    for i in range(inputs.n):
        row = inputs.rows[min(i + AHEAD, inputs.n - 1)]
        if row.vectors == 0:
            prefetch_bytes(row.block, 10 * row_capacity(row.n))
        row = inputs.rows[i]
        if row.vectors == 0 and row.n:
            edges = sparse_edges(row)
            means = sparse_means(row, row_capacity(row.n))
            value = inputs.values[i]
            for j in range(row.n):
                margins[edges[j]] += means[j] * value
    for edge in range(0, n_edges, 16):
        store(margins + edge, clamp(load(margins + edge), margin_limit()))


cdef inline void add_four_rows(const Row** rows, const float* values, float* margins) noexcept nogil:
    """Meanwhile, prefetch the four rows that follow."""
    cdef int i, edge, shared = 16 * min(rows[0].vectors, rows[1].vectors, rows[2].vectors, rows[3].vectors)
    cdef const float* means[8]
    cdef Floats factors[4]
    cdef Floats margin
    for i in range(8):
        means[i] = dense_means(rows[i])
    for i in range(4):
        factors[i] = splat(values[i])
    for edge in range(0, shared, 16):
        margin = load(margins + edge)
        for i in range(4):
            prefetch(means[i + 4] + edge)
            margin = add(margin, mul(load(means[i] + edge), factors[i]))
        store(margins + edge, margin)
    for i in range(4):
        for edge in range(shared, 16 * rows[i].vectors, 16):
            accumulate(margins + edge, mul(load(means[i] + edge), factors[i]))


cdef inline Py_ssize_t add_unknown(Update* update, float least_pull, double square) noexcept nogil:
    """Count a row as if it had no weight yet. Returns how many edges pull hard enough to give it one."""
    cdef Py_ssize_t first, n = 0
    cdef double* unknown
    cdef const float* shortfalls
    cdef Floats shortfall
    cdef int lane
    for first in range(0, update.n_edges, 16):
        unknown, shortfalls = update.unknown + first, update.shortfalls + first
        shortfall = load(shortfalls)
        n += count_bits(
            ~less_bits(maximum(shortfall, sub(splat(0), shortfall)), splat(least_pull))
            & first_lanes(update.n_edges - first)
        )
        for lane in range(16):
            unknown[lane] += square if fabsf(shortfalls[lane]) >= least_pull else 0
    return n


cdef inline void plan_sparse(
    Update* update, Py_ssize_t i, const Row* row, double square, uint16_t* hits
) noexcept nogil:
    cdef const uint16_t* edges = sparse_edges(row)
    cdef const float* variances = sparse_means(row, row_capacity(row.n)) + row_capacity(row.n)
    cdef const uint8_t* is_learning = update.is_learning
    cdef float least_pull = update.least_pulls[i]
    cdef Py_ssize_t j, n_hits = 0, n_new = add_unknown(update, least_pull, square) if least_pull < INFINITY else 0
    cdef int edge, was_counted
    for j in range(row.n):
        hits[n_hits] = j
        n_hits += is_learning[edges[j]]
    for j in range(n_hits):
        edge = edges[hits[j]]
        was_counted = update.pulls[edge] >= least_pull
        update.known[edge] += (<double>variances[hits[j]] - was_counted) * square
        n_new -= was_counted
    update.n_hits[i], update.n_new[i] = n_hits, n_new


cdef void plan_update(Update* update, const Inputs* inputs, double regulariser) noexcept nogil:
    """Find the weights that will move, and from their variances the size of each edge's step. Writes to no row."""
    cdef Py_ssize_t i, j, n_dense = 0, n_vectors = update.n_vectors
    cdef const Row* row
    cdef const float* variances
    cdef const float* later
    cdef const int32_t* vectors = update.vectors
    cdef uint16_t* hits = update.hits
    cdef float* spreads = update.spreads
    cdef double square
    cdef int edge, length
    cdef Floats squares
    memset(update.unknown, 0, 8 * padded(update.n_edges))
    for i in range(inputs.n):
        row = inputs.rows[i]
        square = <double>inputs.values[i] * inputs.values[i]
        if row.vectors == 0:
            plan_sparse(update, i, row, square, hits)
            hits += update.n_hits[i]
            continue
        variances = dense_variances(row)
        length = 16 * row.vectors
        squares = splat(square)
        later = dense_variances(inputs.dense_rows[n_dense + AHEAD])
        n_dense += 1
        for j in range(n_vectors):
            edge = vectors[j]
            prefetch(later + edge)
            accumulate(spreads + edge, mul(load(variances + edge), squares) if edge < length else squares)
        update.n_hits[i] = update.n_new[i] = 0
    for j in range(update.n_edges):
        edge = update.edges[j]
        update.rates[edge] = 1 / (spreads[edge] + max(update.unknown[j] + update.known[edge], 0.0) + regulariser)
        update.steps[edge] = update.shortfalls[j] * update.rates[edge]


cdef inline float shrunk(float variance, float scaled, float rate) noexcept nogil:
    return min(max(variance - rate * scaled * scaled, smallest_variance()), largest_variance())


cdef Py_ssize_t apply_update(Update* update, const Inputs* inputs) noexcept nogil:
    """Take the planned step on rows that have room for it. Returns the number of new weights."""
    cdef Py_ssize_t i, added = 0
    cdef const uint16_t* hits = update.hits
    cdef Row* row
    for i in range(inputs.n):
        row = inputs.rows[i]
        added -= row.n
        if row.vectors:
            step_dense(update, row, inputs.values[i], inputs.rows[min(i + 2, inputs.n - 1)])
        elif update.n_hits[i] | update.n_new[i]:
            step_sparse(update, i, row, inputs.values[i], hits)
        hits += update.n_hits[i]
        added += row.n
    return added


cdef inline void step_dense(const Update* update, Row* row, float value, const Row* later) noexcept nogil:
    cdef float* means = dense_means(row)
    cdef const float* later_means = dense_means(later if later.vectors else row)
    cdef float* variances = dense_variances(row)
    cdef const float* rates = update.rates
    cdef const float* steps = update.steps
    cdef const int32_t* vectors = update.vectors
    cdef Floats variance, scaled, rate, smaller, ceiling, one = splat(1)
    cdef Py_ssize_t j, n_vectors = update.n_vectors
    cdef int edge, length = 16 * row.vectors, added = 0
    cdef bint has_gaps = row.n < length
    for j in range(n_vectors):
        edge = vectors[j]
        if edge >= length:
            continue
        prefetch(later_means + edge)
        variance = load(variances + edge)
        rate = load(rates + edge)
        scaled = mul(variance, splat(value))
        accumulate(means + edge, mul(load(steps + edge), scaled))
        smaller = maximum(sub(variance, mul(mul(rate, scaled), scaled)), splat(smallest_variance()))
        if has_gaps:  # A weight that learns must end below 1, which is what marks it as present.
            ceiling = where_less(splat(0), rate, splat(largest_variance()), one)
            smaller = minimum(smaller, ceiling)
            added += count_bits(less_bits(ceiling, variance))
        store(variances + edge, smaller)
    row.n += added


cdef inline void step_sparse(Update* update, Py_ssize_t i, Row* row, float value, const uint16_t* hits) noexcept nogil:
    cdef Py_ssize_t j, place, n = row.n, n_after = n + update.n_new[i], n_hits = update.n_hits[i]
    cdef int32_t stamp = i + 1
    cdef uint16_t* edges = sparse_edges(row)
    cdef float* means = sparse_means(row, row_capacity(n_after))
    cdef float* variances = means + row_capacity(n_after)
    cdef const float* rates = update.rates
    cdef const float* steps = update.steps
    cdef const int32_t* learning = update.edges
    cdef int32_t* last_holder = update.last_holder
    cdef float scaled, least_pull = update.least_pulls[i]
    cdef int edge
    for j in range(n_hits):
        place = hits[j]
        edge = edges[place]
        scaled = variances[place] * value
        means[place] += steps[edge] * scaled
        variances[place] = shrunk(variances[place], scaled, rates[edge])
        last_holder[edge] = stamp
    while n < n_after:  # Write every edge, and move on only after one that gets a new weight.
        edge = learning[0]
        learning += 1
        edges[n] = edge
        means[n] = steps[edge] * value
        variances[n] = shrunk(1, value, rates[edge])
        n += (last_holder[edge] != stamp) & (update.pulls[edge] >= least_pull)
    row.n = n
