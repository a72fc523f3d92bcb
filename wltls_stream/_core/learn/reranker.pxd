# Teaching what is learned from the shortlist: the shared weights, the chance of being listed, bonuses and corrections.

from ..state.model cimport Model
from ..state.work cimport Work


cdef void teach_shared(Model* model, const Work* work, Py_ssize_t right, double step) noexcept nogil
cdef void teach_terms(Work* work, Py_ssize_t right, bint in_burst) noexcept nogil
cdef void loosen_shared(Model* model, double kept) noexcept nogil
