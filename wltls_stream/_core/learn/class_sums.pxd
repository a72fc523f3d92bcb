# Adding an example to its class's sums: reserve, then commit or cancel.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef bint reserve_sums(const Model* model, Work* work, int32_t owner) noexcept nogil
cdef bint reserve_tag_sums(const Model* model, Work* work) noexcept nogil
cdef void cancel_sums(const Model* model, Work* work) noexcept nogil
cdef void commit_sums(Model* model, Work* work, int32_t owner, double weight) noexcept nogil
cdef void commit_tag_sums(Model* model, Work* work, double weight) noexcept nogil
