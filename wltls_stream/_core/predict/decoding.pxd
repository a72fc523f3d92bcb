# From scaled values to the trellis's ranking of the classes.

from libc.stdint cimport int32_t

from ..graph.trellis cimport MAX_SLICES, Trellis, first_size_edges, is_first_size, path_edges
from ..kernels.costs cimport Loss
from ..state.model cimport Model
from ..state.work cimport CustomLoss, Decoding


cdef void find_margins(const Model* model, Decoding* decoding, int n_edges) noexcept nogil
cdef bint price_edges(const Model* model, Decoding* decoding, Loss loss, const CustomLoss* custom) noexcept nogil
cdef void rank_classes(const Model* model, Decoding* decoding, Py_ssize_t k) noexcept nogil
cdef double path_cost(const Model* model, const Decoding* decoding, int32_t owner) noexcept nogil


cdef inline float mean_margin(const Trellis* trellis, int32_t path, const float* margins) noexcept nogil:
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int32_t four[4]
    cdef float total = 0
    cdef int j, n_edges
    if is_first_size(trellis):
        first_size_edges(path, four)
        for j in range(4):
            total += margins[four[j]]
        return total / 4
    n_edges = path_edges(trellis, path, edges)
    for j in range(n_edges):
        total += margins[edges[j]]
    return total / n_edges
