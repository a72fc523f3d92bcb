# Choosing the path of a new class.

from libc.stdint cimport int32_t, uint64_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef int32_t choose_free_path(const Model* model, Work* work, uint64_t* random_state) noexcept nogil
