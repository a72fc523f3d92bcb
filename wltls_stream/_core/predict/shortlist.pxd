# Who is listed: the best of the trellis and of the space, and a few that they would overlook.

from libc.stdint cimport int32_t

from ..kernels.nominees cimport MOST_NOMINEES
from ..kernels.softmax cimport Shortlist
from ..state.model cimport Model, shortlist_length
from ..state.work cimport Work


cdef const int32_t* ranking_of(const Model* model, Work* work, Py_ssize_t k) noexcept nogil
cdef double ranking_cost(const Model* model, const Work* work, int32_t owner) noexcept nogil
cdef void make_shortlist(const Model* model, Work* work) noexcept nogil
cdef void list_unrecognised(const Model* model, Work* work) noexcept nogil
cdef int32_t likeliest_part(const Model* model, const Work* work, int32_t owner) noexcept nogil
cdef bint list_these(const Model* model, Work* work, Py_ssize_t n) noexcept nogil


cdef inline Py_ssize_t certain_places(const Model* model) noexcept nogil:
    """How many of the trellis's best are always listed. The other places go to nominees first."""
    if model.tagging and model.settings.rerank:
        return shortlist_length(model) // 3
    return shortlist_length(model) - min(model.settings.rerank // 4, MOST_NOMINEES)


cdef inline bint is_latecomer(const Model* model, const Shortlist* shortlist, int32_t owner) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint found = False
    for i in range(certain_places(model), shortlist.n):
        found |= shortlist.classes[i] == owner
    return found


cdef inline Py_ssize_t place_of(const Shortlist* shortlist, int32_t owner) noexcept nogil:
    """-1 if the class is not listed."""
    cdef Py_ssize_t i, place = -1
    for i in range(shortlist.n):
        place = i if shortlist.classes[i] == owner else place
    return place
