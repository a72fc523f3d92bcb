# Streams that bring one label, or a few, at a time. They make the edges forget, and teach the reranker to trust them.

from libc.stdint cimport int32_t

from ..state.model cimport Model


cdef bint notice_burst(Model* model, int32_t owner, double weight) noexcept nogil
