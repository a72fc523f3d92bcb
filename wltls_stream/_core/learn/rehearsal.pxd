# While a few labels fill the stream, the edges go on meeting the other classes.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef void rehearse(Model* model, Work* work, int32_t owner, double weight) noexcept nogil
