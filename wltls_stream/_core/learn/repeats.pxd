# How much an example has to teach, and remembering that it came.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef void weigh(const Model* model, Work* work, int32_t owner, double given) noexcept nogil
cdef bint is_insisted_on(const Model* model, const Work* work, int32_t owner) noexcept nogil
cdef bint reserve_prints(Model* model) noexcept nogil
cdef void commit_prints(Model* model, Work* work, int32_t owner) noexcept nogil
