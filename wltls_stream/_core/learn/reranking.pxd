# What the reranker and the class sums learn from an example.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef bint reserve_sums(const Model* model, Work* work, int32_t owner) noexcept nogil
cdef void cancel_sums(const Model* model, Work* work) noexcept nogil
cdef void teach_reranker(Model* model, Work* work, int32_t owner, double weight) noexcept nogil
