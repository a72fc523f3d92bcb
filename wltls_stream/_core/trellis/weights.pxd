# One feature's AROW weights, each a mean and a variance. An absent weight has the mean 0 and the variance 1, and a
# present one has a variance below 1.

from libc.stdint cimport uint16_t, uint32_t

from ..base.platform cimport line_aligned
from ..base.sizes cimport BLOCK_OVERHEAD, capacity_for


cdef extern from *:
    float MAX_VARIANCE "0.99999994f"  # This is the largest float below 1.
    float MIN_VARIANCE "1e-8f"


# A sparse row's block holds the edges, the means and the variances of its weights, in three arrays of one capacity.
# A dense row's holds the means and the variances of the first `n_chunks` chunks of sixteen edges. Later edges have no
# weight, so a new slice touches no row.
cdef struct Row:
    void* block
    uint16_t n  # The weights that are present.
    uint16_t n_chunks  # It is 0 in a sparse row.
    uint32_t epoch  # The row and the rest of its feature have decayed up to this epoch.


cdef inline bint is_worth_dense(unsigned n, unsigned n_edges) noexcept nogil:
    return 5 * n >= n_edges


cdef inline unsigned row_capacity(unsigned n) noexcept nogil:
    return (capacity_for(n) + 3) & ~3


cdef inline size_t row_block_size(unsigned n, unsigned n_chunks) noexcept nogil:
    """A dense block has room to start on a cache line."""
    return 128 * n_chunks + 64 if n_chunks else 10 * row_capacity(n)


cdef inline size_t row_bytes(const Row* row) noexcept nogil:
    return row_block_size(row.n, row.n_chunks) + BLOCK_OVERHEAD if row.n or row.n_chunks else 0


cdef inline float* dense_means(const Row* row) noexcept nogil:
    return <float*>line_aligned(row.block)


cdef inline float* dense_variances(const Row* row) noexcept nogil:
    return dense_means(row) + 16 * row.n_chunks


cdef inline uint16_t* sparse_edges(const Row* row) noexcept nogil:
    return <uint16_t*>row.block


cdef inline float* sparse_means(const Row* row, unsigned capacity) noexcept nogil:
    """The variances follow the means, `capacity` floats later."""
    return <float*>(sparse_edges(row) + capacity)
