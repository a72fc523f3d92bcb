# An example's tags, set beside its shortlist.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Truth, Work
from ..store.classes cimport answer_of


cdef void mark_truth(const Model* model, Work* work) noexcept nogil
cdef void seal_truth(const Model* model, Truth* truth) noexcept nogil
cdef void spell_out(Model* model, const Truth* truth) noexcept nogil


cdef inline bint is_given(const Model* model, const Truth* truth, int32_t number) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint found = False
    for i in range(truth.n):
        found |= answer_of(&model.classes, truth.tags[i].owner) == answer_of(&model.classes, number)
    return found
