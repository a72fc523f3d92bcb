# From the shortlist to the best classes and their probabilities.

from ..state.model cimport Model
from ..state.work cimport Work
from ..store.results cimport Cut


cdef Cut cut_for(const Model* model, double precision) noexcept nogil
cdef int best_class(const Model* model, Work* work, double cut) noexcept nogil
cdef double unlisted_probability(const Model* model, Work* work) noexcept nogil
cdef Py_ssize_t best_listed(Work* work, Py_ssize_t k, double cut=*) noexcept nogil
cdef Py_ssize_t best_classes(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
