cimport cython

from ..columns.kinds cimport Misfit
from ..columns.record cimport Record
from .cells cimport Cells
from .source cimport Source


cdef struct Extent:  # Of one row's cells.
    Py_ssize_t first
    int n
    bint is_plain


@cython.final
cdef class Records(Source):
    cdef Cells cells
    cdef Extent* extents
    cdef size_t capacity
    cdef bint is_single  # Its errors name no row.

    cdef int add(self, object x) except -1
    cdef bint replace(self, object x) except -1
    cdef Record record_at(self, Py_ssize_t row) noexcept nogil
    cdef object refusal(self, Misfit misfit)
