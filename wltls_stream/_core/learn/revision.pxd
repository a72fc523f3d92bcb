# Changes to a whole class. Sums are stored by term, so removing or discounting one visits every feature.

from libc.stdint cimport int32_t

from ..state.model cimport Model


cdef void remove_class(Model* model, int32_t owner) noexcept nogil
cdef void merge_class(Model* model, int32_t owner, int32_t heir) noexcept nogil
cdef void discount_class(Model* model, int32_t owner) noexcept nogil
