# One AROW update of the edges, in the steps that make it all or nothing: choose, reserve, commit or cancel.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef void choose_edges(const Model* model, Work* work, int32_t owner, int32_t path) noexcept nogil
cdef bint reserve_edges(const Model* model, Work* work, double weight) noexcept nogil
cdef void commit_edges(Model* model, Work* work) noexcept nogil
cdef void cancel_edges(Work* work) noexcept nogil
cdef void adjust_edges(Model* model, Work* work, double weight) noexcept nogil
