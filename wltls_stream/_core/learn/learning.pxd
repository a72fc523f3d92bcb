# Learning one example: score (reads only), reserve (may fail, changes nothing), commit (cannot fail).

from libc.stdint cimport int32_t

from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef Status learn(Model* model, Work* work, int32_t* owner, double weight) noexcept nogil
