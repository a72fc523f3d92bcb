# Making, growing, pruning and decaying one feature's row of weights.

cdef bint row_allocate(Row* row, unsigned n, unsigned n_chunks) noexcept nogil:
    """Give `row` a new block: dense and empty, or sparse with `n` weights that are yet to be written."""
    row.block = allocate(row_block_size(n, n_chunks))
    if row.block == NULL:
        return False
    row.n = 0 if n_chunks else n
    row.n_chunks = n_chunks
    cdef float* variances = dense_variances(row)
    if n_chunks:
        memset(dense_means(row), 0, 64 * n_chunks)
        for edge in range(16 * n_chunks):
            variances[edge] = 1
    return True


cdef void row_put(Row* row, unsigned edge, float mean, float variance) noexcept nogil:
    """Add a weight to a dense row."""
    dense_means(row)[edge] = mean
    dense_variances(row)[edge] = variance
    row.n += 1


cdef void row_copy_out(const Row* row, uint16_t* edges, float* means, float* variances) noexcept nogil:
    """Write the weights that are present into three arrays."""
    cdef unsigned edge, n = 0, capacity = row_capacity(row.n)
    if row.n_chunks:
        for edge in range(16u * row.n_chunks):
            if dense_variances(row)[edge] < 1:
                edges[n] = edge
                means[n] = dense_means(row)[edge]
                variances[n] = dense_variances(row)[edge]
                n += 1
    elif row.n:
        memcpy(edges, sparse_edges(row), 2 * row.n)
        memcpy(means, sparse_means(row, capacity), 4 * row.n)
        memcpy(variances, sparse_means(row, capacity) + capacity, 4 * row.n)


cdef void row_move(Row* row, const Row* larger) noexcept nogil:
    """Move the weights into the block of `larger`. If that is sparse, the caller must then append its other weights."""
    cdef Row old = row[0]
    cdef unsigned i, capacity = row_capacity(old.n), new_capacity = row_capacity(larger.n)
    cdef float* means
    row.block = larger.block
    row.n_chunks = larger.n_chunks
    if old.block == NULL:
        return
    if old.n_chunks:
        memcpy(dense_means(row), dense_means(&old), 64 * old.n_chunks)
        memcpy(dense_variances(row), dense_variances(&old), 64 * old.n_chunks)
    elif row.n_chunks:
        means = sparse_means(&old, capacity)
        row.n = 0
        for i in range(old.n):
            row_put(row, sparse_edges(&old)[i], means[i], means[capacity + i])
    else:
        means = sparse_means(row, new_capacity)
        row_copy_out(&old, sparse_edges(row), means, means + new_capacity)
    release(old.block)


cdef void prune_dense_row(Row* row, float threshold) noexcept nogil:
    cdef unsigned edge, n = 0
    cdef float* means = dense_means(row)
    cdef Row sparse = row[0]
    for edge in range(16u * row.n_chunks):
        if fabsf(means[edge]) <= threshold:
            means[edge] = 0
            dense_variances(row)[edge] = 1
        else:
            n += 1
    row.n = n
    # If there is no memory for a sparse block, the row stays dense, which is larger but still right.
    if n and not is_worth_dense(n, 16 * row.n_chunks) and row_allocate(&sparse, n, 0):
        means = sparse_means(&sparse, row_capacity(n))
        row_copy_out(row, sparse_edges(&sparse), means, means + row_capacity(n))
        release(row.block)
        row[0] = sparse


cdef void prune_sparse_row(Row* row, float threshold) noexcept nogil:
    cdef unsigned i, n = 0, capacity = row_capacity(row.n)
    cdef uint16_t* edges = sparse_edges(row)
    cdef float* means = sparse_means(row, capacity)
    for i in range(row.n):
        edges[n] = edges[i]
        means[n] = means[i]
        means[capacity + n] = means[capacity + i]
        n += fabsf(means[n]) > threshold
    row.n = n
    cdef unsigned smaller = row_capacity(n)
    if n and smaller < capacity:
        memmove(sparse_means(row, smaller), means, 4 * n)
        memmove(sparse_means(row, smaller) + smaller, means + capacity, 4 * n)
        resize(&row.block, row_block_size(n, 0))


cdef void row_prune(Row* row, float threshold) noexcept nogil:
    """Drop the weights whose mean lies in [-threshold, threshold], and free their memory."""
    if row.n_chunks:
        prune_dense_row(row, threshold)
    elif row.n:
        prune_sparse_row(row, threshold)
    if row.n == 0:
        release(row.block)
        row.block = NULL
        row.n_chunks = 0


cdef size_t pruned_row_bytes(const Row* row, float threshold) noexcept nogil:
    """Return the size that `row_prune` would leave."""
    if row.n == 0:
        return 0
    cdef const float* means = dense_means(row) if row.n_chunks else sparse_means(row, row_capacity(row.n))
    cdef unsigned i, n = 0
    for i in range(16u * row.n_chunks or row.n):
        n += fabsf(means[i]) > threshold
    return row_block_size(n, row.n_chunks if is_worth_dense(n, 16 * row.n_chunks) else 0) + BLOCK_OVERHEAD if n else 0


cdef void row_decay(Row* row, const Context* context) noexcept nogil:
    """Apply the forgetting since the row's epoch. What examples added to each precision decays, and the means stay."""
    cdef float old, one = 1, decay = decay_since(&context.clock, row.epoch)
    row.epoch = context.clock.epoch
    if row.n == 0:
        return
    cdef unsigned i, capacity = row_capacity(row.n), n = 16 * row.n_chunks if row.n_chunks else row.n
    cdef float* variances = dense_variances(row) if row.n_chunks else sparse_means(row, capacity) + capacity
    for i in range(n):
        old = variances[i]
        variances[i] = min(old / (old + decay * (one - old)), max(old, MAX_VARIANCE))
