# From the listed classes to their odds: by the example's terms, by its vector, or by both.

from libc.stdint cimport int32_t

from ..kernels.vectors cimport Point
from ..state.model cimport Model
from ..state.work cimport Listing, Work


cdef struct LeftOut:  # A kept example that is to be taken for a new one.
    int32_t owner
    int place

cdef void judge_by_vector(const Model* model, Listing* listing, const Point* point, LeftOut left_out) noexcept nogil
cdef void judge_listed(const Model* model, Work* work, bint is_ranked) noexcept nogil
