# From the shortlist to the best classes and their probabilities.

from ..state.model cimport Model
from ..state.work cimport Work


cdef int best_class(const Model* model, Work* work) noexcept nogil
cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil
cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
