# The list of a tagger's commonest tags.

from libc.stdint cimport int32_t

from ..state.model cimport Model


cdef void raise_among_commonest(Model* model, int32_t owner) noexcept nogil
cdef void drop_from_commonest(Model* model, int32_t owner) noexcept nogil
