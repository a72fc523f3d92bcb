cimport cython
from libc.stdint cimport int32_t, int64_t

from ..store.example cimport Example


@cython.final
cdef class Matrix:
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t n_columns
    cdef const double[::1] values
    cdef const int32_t[::1] indices
    cdef const int64_t[::1] starts
    cdef bint is_sparse
    cdef bint has_names
    cdef Example names  # Its items hold the columns' keys.

    cdef bint read_row(self, Py_ssize_t row, Example* example, double largest) noexcept nogil
    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil
