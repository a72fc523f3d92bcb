# Streams that bring one label, or a few, at a time. They make the edges forget, and teach the reranker to trust them.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Truth, Worth


cdef bint notice_burst(Model* model, int32_t owner, const Worth* worth, Py_ssize_t n_tags) noexcept nogil
cdef bint notice_tag_burst(Model* model, const Truth* truth, const Worth* worth) noexcept nogil


cdef inline double bursty() noexcept nogil:
    return 0.7


cdef inline bint is_bursting(const Model* model) noexcept nogil:
    """A stream is taken to start with a burst, so a few examples of one are no sign yet."""
    return model.totals.burstiness > bursty() and model.counters.bursts >= 16
