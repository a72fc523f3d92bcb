# From an example to the trellis's ranking of the classes. Nothing here changes the model.

from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef bint prepare(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef Status measure(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef Status price_edges(const Model* model, Work* work) noexcept nogil
cdef void rank_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
