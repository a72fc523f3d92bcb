cimport cython
from libc.stdint cimport int32_t, int64_t

from ..store.example cimport KeyText
from ..store.keys cimport Key
from .source cimport Source


@cython.final
cdef class Matrix(Source):
    cdef Py_ssize_t n_columns
    cdef const double[::1] values
    cdef const int32_t[::1] indices
    cdef const int64_t[::1] starts
    cdef bint is_sparse
    cdef double largest
    cdef Key* keys  # Of the columns; NULL if they go by their numbers.
    cdef KeyText text
