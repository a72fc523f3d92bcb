# From the trellis's ranking to answers: who is listed, their joint features, and their probabilities.

from ..state.model cimport Model
from ..state.work cimport Work


cdef void describe_classes(const Model* model, Work* work) noexcept nogil
cdef void make_shortlist(const Model* model, Work* work) noexcept nogil
cdef int best_class(const Model* model, Work* work) noexcept nogil
cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil
cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
