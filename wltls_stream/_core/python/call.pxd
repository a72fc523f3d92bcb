cimport cython
from libc.stdint cimport uint64_t

from ..state.work cimport Work


@cython.final
cdef class Call:
    cdef Work work
    cdef uint64_t version  # The version of the model that the work's results hold for; 0 for none.
    cdef bint is_sealed
    cdef bint last_learned
    cdef object custom_costs
    cdef object error

    cdef int read(self, object x, double largest) except -1
