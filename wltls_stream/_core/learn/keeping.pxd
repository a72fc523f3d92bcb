# Which examples are kept, and which go again.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef bint reserve_kept(Model* model, Work* work, int32_t owner) noexcept nogil
cdef void commit_kept(Model* model, Work* work, int32_t owner, const int32_t* rivals) noexcept nogil
cdef void drop_corrected(Model* model, const Work* work, int32_t owner) noexcept nogil
cdef void drop_outdated(Model* model, int32_t owner) noexcept nogil
cdef void thin_kept(Model* model) noexcept nogil
