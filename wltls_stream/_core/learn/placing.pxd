# Which columns have axes in the space: every vector, and the numbers that most records have.

from libc.stdint cimport int32_t

from ..state.model cimport Model, Status
from ..state.work cimport Work
from ..store.columns cimport Column


cdef Status reserve_axes(Model* model, Work* work, int32_t n_classes) noexcept nogil
cdef bint commit_axes(Model* model, Work* work) noexcept nogil
cdef void end_trial(Model* model) noexcept nogil


cdef inline float presence_with(const Column* column, double gap) noexcept nogil:
    """Of a column that comes again after that many examples. It rises if three records in five have the column."""
    return min(max(0.0, column.presence - 1.5 * (gap - 1)) + 1, 64.0)
