from ..state.work cimport Work


cdef enum:
    CHUNK_COST = 40000  # In values, with 16 for a row: a few milliseconds, which is how long others wait for the lock.


cdef class Source:
    cdef readonly Py_ssize_t n_rows

    cdef bint read_row(self, Py_ssize_t row, Work* work) noexcept nogil
    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil
    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil
