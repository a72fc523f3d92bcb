# The steps of learning that are the same whether an example has one class or several tags.

from libc.stdint cimport int32_t

from ..graph.trellis cimport Trellis
from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef Status admit_class(const Model* model, Trellis* trellis, int32_t n_classes) noexcept nogil
cdef void add_class(Model* model, int32_t number, int32_t path) noexcept nogil
cdef bint reserve_example(Model* model, Work* work) noexcept nogil
cdef void commit_example(Model* model, Work* work) noexcept nogil
cdef void end_example(Model* model, const Work* work, int32_t drifting) noexcept nogil
