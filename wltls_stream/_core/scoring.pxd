# From an example to its best classes. Nothing here changes the model.

from .model cimport Model, Status
from .work cimport Work


cdef bint prepare(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef Status measure(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef Status price_edges(const Model* model, Work* work) noexcept nogil
cdef void rank_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef void make_shortlist(const Model* model, Work* work) noexcept nogil
cdef int best_class(const Model* model, Work* work) noexcept nogil
cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil
cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
