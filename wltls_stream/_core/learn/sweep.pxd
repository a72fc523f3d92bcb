# Sums are stored by term, so a change to a whole class has to visit every feature. It does so a step at a time.

from libc.stdint cimport int32_t

from ..state.model cimport Model


cdef void sweep_out(Model* model, int32_t owner) noexcept nogil
cdef void sweep_discount(Model* model, int32_t owner, double kept) noexcept nogil
cdef void go_on_sweeping(Model* model) noexcept nogil
cdef void finish_sweeping(Model* model) noexcept nogil
