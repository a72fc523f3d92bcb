# Kept examples teach the classes' vectors again.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef void replay(Model* model, Work* work, int32_t owner) noexcept nogil
cdef void replay_in_burst(Model* model, Work* work, int32_t owner) noexcept nogil
