cimport cython

from ..columns.record cimport Cell, Record
from ..state.model cimport Model
from ..store.columns cimport Kind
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
    cdef object misfit(self, const Cell* cell, Kind expected)
    cdef int check_kinds(self, const Model* model, const double* weights) except -1
