# From the shortlist's odds to probabilities.

from ..state.model cimport Model
from ..state.work cimport Chances, Work


cdef void find_chances(const Model* model, Work* work) noexcept nogil
cdef void confine_chances(const Model* model, Work* work, double left_out) noexcept nogil


cdef inline double chance_at(const Chances* chances, Py_ssize_t place) noexcept nogil:
    return min(1.0, chances.scale * chances.shares[place] + chances.unlisted)
