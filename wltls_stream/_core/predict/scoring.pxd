# From an example to the edges' costs: its features are looked up and scaled, and give the margins.

from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef bint prepare(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef void find_edge_margins(const Model* model, Work* work) noexcept nogil
cdef Status measure(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
