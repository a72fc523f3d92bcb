cimport cython
from libc.stdint cimport uint64_t

from ..state.work cimport Work
from .lock cimport Turn
from .records cimport Records


@cython.final
cdef class PythonLoss:
    cdef object costs_of  # From the margins' bytes to the costs'. None while the loss is built in.


@cython.final
cdef class Call(Turn):
    cdef Work work
    cdef uint64_t version  # The version of the model that the work's results hold for; 0 for none.
    cdef bint is_busy
    cdef bint is_sealed
    cdef bint last_learned
    cdef PythonLoss loss
    cdef object error
    cdef Records records  # What the work's record lies in, for a model of raw input.

    cdef int read(self, object x, double largest) except -1
    cdef int read_raw(self, object x, object columns) except -1
