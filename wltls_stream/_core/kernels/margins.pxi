# The margin of every edge: the offset, plus the sum over an example's features of value times mean weight.

cdef enum:
    PREFETCHED_ROWS = 4


cdef void compute_margins(const Inputs* inputs, float offset, int n_edges, float* margins) noexcept nogil:
    cdef Py_ssize_t i, j, n_dense = 0
    cdef const Row* row
    cdef const float* means
    cdef const uint16_t* edges
    cdef float value
    cdef const Row** dense_rows = inputs.dense_rows
    cdef float* dense_values = inputs.dense_values
    for edge in range(0, n_edges, 16):
        store(margins + edge, splat(offset))
    # Dense rows go first, so that no load of a chunk has to wait for the sparse rows' stores of single floats.
    for i in range(inputs.n):
        dense_rows[n_dense] = inputs.rows[i]
        dense_values[n_dense] = inputs.values[i]
        n_dense += inputs.rows[i].n_chunks != 0
    if n_dense:
        for i in range(4 + PREFETCHED_ROWS):  # This padding fills the last group of four, and the rows it prefetches.
            dense_rows[n_dense + i] = dense_rows[n_dense - 1]
            dense_values[n_dense + i] = 0
    for i in range(0, n_dense, 4):
        add_four_rows(dense_rows + i, dense_values + i, margins)
    for i in range(inputs.n):
        row = inputs.rows[min(i + PREFETCHED_ROWS, inputs.n - 1)]
        if row.n_chunks == 0:
            prefetch_bytes(row.block, row_block_size(row.n, 0))
        row = inputs.rows[i]
        if row.n_chunks == 0 and row.n:
            edges = sparse_edges(row)
            means = sparse_means(row, row_capacity(row.n))
            value = inputs.values[i]
            for j in range(row.n):
                margins[edges[j]] += means[j] * value
    for edge in range(0, n_edges, 16):
        store(margins + edge, clamp(load(margins + edge), MAX_MARGIN))


cdef inline void add_four_rows(const Row** rows, const float* values, float* margins) noexcept nogil:
    """Add four dense rows to the margins, and prefetch the four that follow."""
    cdef int i, edge, n_shared = 16 * min(rows[0].n_chunks, rows[1].n_chunks, rows[2].n_chunks, rows[3].n_chunks)
    cdef const float* means[8]
    cdef Floats factors[4]
    cdef Floats margin
    for i in range(8):
        means[i] = dense_means(rows[i])
    for i in range(4):
        factors[i] = splat(values[i])
    for edge in range(0, n_shared, 16):
        margin = load(margins + edge)
        for i in range(4):
            prefetch(means[i + 4] + edge)
            margin = add(margin, mul(load(means[i] + edge), factors[i]))
        store(margins + edge, margin)
    for i in range(4):
        for edge in range(n_shared, 16 * rows[i].n_chunks, 16):
            accumulate(margins + edge, mul(load(means[i] + edge), factors[i]))
