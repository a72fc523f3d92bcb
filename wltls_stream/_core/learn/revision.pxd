# Changes to a whole class.

from libc.stdint cimport int32_t

from ..state.model cimport Model


cdef void remove_class(Model* model, int32_t owner) noexcept nogil
cdef void merge_class(Model* model, int32_t owner, int32_t heir) noexcept nogil
cdef void discount_class(Model* model, int32_t owner) noexcept nogil
