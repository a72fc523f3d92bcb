# Learning one example: score (reads only), reserve (may fail, changes nothing), commit (cannot fail).

from libc.stdint cimport int32_t

from ..graph.trellis cimport Trellis
from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef Status admit_class(const Model* model, Trellis* trellis, int32_t n_classes) noexcept nogil
cdef Status learn(Model* model, Work* work, int32_t* owner, double weight) noexcept nogil
