# Learning an example's vector: reserve, then commit. Nothing that is reserved needs to be cancelled.

from libc.stdint cimport int32_t

from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef Status reserve_vector(Model* model, Work* work, int32_t owner) noexcept nogil
cdef void commit_vector(Model* model, Work* work, int32_t owner, bint in_burst) noexcept nogil
cdef Status reserve_tag_vector(Model* model, Work* work) noexcept nogil
cdef void commit_tag_vector(Model* model, Work* work, bint in_burst) noexcept nogil
