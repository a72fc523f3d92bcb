# The system takes back only whole pages, and after a deep cut nearly every page still holds some small block.

from ..state.model cimport Model


cdef void repack(Model* model) noexcept nogil
