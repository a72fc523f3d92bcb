# The scale of each axis. Its moments follow every example, but all that is stored must be converted when it changes.

from ..state.model cimport Model
from ..state.work cimport Work
from ..store.columns cimport Column
from ..store.space cimport Axis, Space


cdef void start_axis(Axis* axis, const Column* column) noexcept nogil
cdef bint follow_scale(Model* model, Work* work) noexcept nogil
cdef void drop_traces(Space* space, bint is_all) noexcept nogil
