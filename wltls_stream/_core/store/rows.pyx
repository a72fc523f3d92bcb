from libc.math cimport fabsf
from libc.string cimport memcpy, memmove, memset

from ..base.memory cimport allocate, release, resize


cdef bint row_allocate(Row* row, unsigned n, unsigned vectors) noexcept nogil:
    """Give `row` a new block: dense and empty, or sparse with `n` weights that are yet to be written."""
    cdef unsigned edge
    row.block = allocate(block_size(n, vectors))
    if row.block == NULL:
        return False
    row.n = 0 if vectors else n
    row.vectors = vectors
    cdef float* variances = dense_variances(row)
    if vectors:
        memset(dense_means(row), 0, 64 * vectors)
        for edge in range(16 * vectors):
            variances[edge] = 1
    return True


cdef void row_put(Row* row, unsigned edge, float mean, float variance) noexcept nogil:
    """Add a weight to a dense row."""
    dense_means(row)[edge] = mean
    dense_variances(row)[edge] = variance
    row.n += 1


cdef void row_move(Row* row, const Row* larger) noexcept nogil:
    """Move the weights into the block of `larger`. In a sparse one, the caller must then append the rest."""
    cdef Row old = row[0]
    cdef unsigned i, capacity = row_capacity(old.n), new_capacity = row_capacity(larger.n)
    cdef float* means
    row.block = larger.block
    row.vectors = larger.vectors
    if old.block == NULL:
        return
    if old.vectors:
        memcpy(dense_means(row), dense_means(&old), 64 * old.vectors)
        memcpy(dense_variances(row), dense_variances(&old), 64 * old.vectors)
    elif row.vectors:
        means = sparse_means(&old, capacity)
        row.n = 0
        for i in range(old.n):
            row_put(row, sparse_edges(&old)[i], means[i], means[capacity + i])
    else:
        means = sparse_means(row, new_capacity)
        row_copy_out(&old, sparse_edges(row), means, means + new_capacity)
    release(old.block)


cdef void row_copy_out(const Row* row, uint16_t* edges, float* means, float* variances) noexcept nogil:
    cdef unsigned edge, n = 0, capacity = row_capacity(row.n)
    if row.vectors:
        for edge in range(16u * row.vectors):
            if dense_variances(row)[edge] < 1:
                edges[n] = edge
                means[n] = dense_means(row)[edge]
                variances[n] = dense_variances(row)[edge]
                n += 1
    elif row.n:
        memcpy(edges, sparse_edges(row), 2 * row.n)
        memcpy(means, sparse_means(row, capacity), 4 * row.n)
        memcpy(variances, sparse_means(row, capacity) + capacity, 4 * row.n)


cdef void row_thin(Row* row, float threshold) noexcept nogil:
    """Drop the weights whose mean lies in [-threshold, threshold], and free their memory."""
    if row.vectors:
        thin_dense(row, threshold)
    elif row.n:
        thin_sparse(row, threshold)
    if row.n == 0:
        release(row.block)
        row.block = NULL
        row.vectors = 0


cdef void thin_dense(Row* row, float threshold) noexcept nogil:
    cdef unsigned edge, n = 0
    cdef float* means = dense_means(row)
    cdef Row sparse = row[0]
    for edge in range(16u * row.vectors):
        if fabsf(means[edge]) <= threshold:
            means[edge] = 0
            dense_variances(row)[edge] = 1
        else:
            n += 1
    row.n = n
    # If there is no memory for the smaller block, the row is as good dense.
    if n and not is_worth_dense(n, 16 * row.vectors) and row_allocate(&sparse, n, 0):
        means = sparse_means(&sparse, row_capacity(n))
        row_copy_out(row, sparse_edges(&sparse), means, means + row_capacity(n))
        release(row.block)
        row[0] = sparse


cdef void thin_sparse(Row* row, float threshold) noexcept nogil:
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
        resize(&row.block, block_size(n, 0))


cdef void row_forget(Row* row, float kept) noexcept nogil:
    """Keep only that share of the precision gained from examples, so that the weights listen again."""
    if row.n == 0:
        return
    cdef unsigned i, capacity = row_capacity(row.n), n = 16 * row.vectors if row.vectors else row.n
    cdef float* variances = dense_variances(row) if row.vectors else sparse_means(row, capacity) + capacity
    cdef float old, one = 1
    for i in range(n):
        old = variances[i]
        variances[i] = min(old / (old + kept * (one - old)), max(old, largest_variance()))
