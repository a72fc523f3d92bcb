# From scaled values to the trellis's ranking of the classes.

from libc.stdint cimport int32_t

from ..kernels.costs cimport Loss
from ..state.model cimport Model
from ..state.work cimport CustomLoss, Decoding


cdef void find_margins(const Model* model, Decoding* decoding, int n_edges) noexcept nogil
cdef bint price_edges(const Model* model, Decoding* decoding, Loss loss, const CustomLoss* custom) noexcept nogil
cdef void rank_classes(const Model* model, Decoding* decoding, Py_ssize_t k) noexcept nogil
cdef double path_cost(const Model* model, const Decoding* decoding, int32_t owner) noexcept nogil
