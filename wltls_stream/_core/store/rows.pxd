# One feature's AROW weights. An absent weight has mean 0 and variance 1; a present one has a variance below 1.

from libc.stdint cimport uint16_t, uint32_t

from ..base.memory cimport BLOCK_OVERHEAD, capacity_for
from ..base.platform cimport line_aligned


# A sparse block holds the edges, the means and the variances of `n` weights.
# A dense one holds the means and the variances of the first 16 * `vectors` edges, so a new slice touches no row.
cdef struct Row:
    void* block
    uint16_t n
    uint16_t vectors  # 0 in a sparse row.
    uint32_t epoch  # When forgetting last reached this row's feature. It lives here to fill the padding.

cdef bint row_allocate(Row* row, unsigned n, unsigned vectors) noexcept nogil
cdef void row_move(Row* row, const Row* larger) noexcept nogil
cdef void row_put(Row* row, unsigned edge, float mean, float variance) noexcept nogil
cdef void row_copy_out(const Row* row, uint16_t* edges, float* means, float* variances) noexcept nogil
cdef void row_thin(Row* row, float threshold) noexcept nogil
cdef void row_forget(Row* row, float kept) noexcept nogil


cdef inline float largest_variance() noexcept nogil:
    return 0.99999994


cdef inline float smallest_variance() noexcept nogil:
    return 1e-8


cdef inline bint is_worth_dense(unsigned n, unsigned n_edges) noexcept nogil:
    return 5 * n >= n_edges


cdef inline unsigned row_capacity(unsigned n) noexcept nogil:
    return (capacity_for(n) + 3) & ~3


cdef inline size_t block_size(unsigned n, unsigned vectors) noexcept nogil:
    return 128 * vectors + 64 if vectors else 10 * row_capacity(n)


cdef inline size_t row_bytes(const Row* row) noexcept nogil:
    return block_size(row.n, row.vectors) + BLOCK_OVERHEAD if row.n or row.vectors else 0


cdef inline float* dense_means(const Row* row) noexcept nogil:
    return <float*>line_aligned(row.block)


cdef inline float* dense_variances(const Row* row) noexcept nogil:
    return dense_means(row) + 16 * row.vectors


cdef inline uint16_t* sparse_edges(const Row* row) noexcept nogil:
    return <uint16_t*>row.block


cdef inline float* sparse_means(const Row* row, unsigned capacity) noexcept nogil:
    """The variances follow, `capacity` places on."""
    return <float*>(sparse_edges(row) + capacity)
