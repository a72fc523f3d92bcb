# Teaching what is learned from the shortlist: the shared weights, the chance of being listed, bonuses and corrections.

from ..kernels.softmax cimport Reranker, Shortlist
from ..state.model cimport Judge, Model
from ..state.work cimport Work


cdef void teach_judge(Model* model, Judge judge, const Shortlist* shortlist, Py_ssize_t right, double w) noexcept nogil
cdef void teach_shared(Model* model, const Work* work, Py_ssize_t right, double step) noexcept nogil
cdef void teach_terms(Work* work, Py_ssize_t right, bint in_burst) noexcept nogil
cdef void loosen(Reranker* reranker, double kept) noexcept nogil
