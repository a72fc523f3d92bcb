# A burst flatters its class, so it cannot teach the shared weights. A few of its examples do that later, as probes.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef bint reserve_probe(const Model* model, Work* work) noexcept nogil
cdef void cancel_probe(Work* work) noexcept nogil
cdef void commit_probe(Model* model, Work* work, int32_t owner) noexcept nogil
cdef void review(Model* model, Work* work) noexcept nogil


cdef inline bint is_probe(const Work* work) noexcept nogil:
    """A probe goes only into the sums, from which it can be taken out again."""
    return work.learning.reviewing.traces != NULL
