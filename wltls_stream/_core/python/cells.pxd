cimport cython

from ..columns.record cimport Cell, Name, Type


@cython.final
cdef class Cells:
    cdef Cell* cells
    cdef size_t capacity
    cdef Py_ssize_t n
    cdef list strings  # Keeps alive the strings and the buffers that the cells point into.
    cdef list earlier  # The same of the example before, where examples come one at a time; else None.
    cdef Name* names  # The first is the plain string's, and the second the plain array's.
    cdef size_t names_capacity
    cdef size_t n_names
    cdef list name_objects
    cdef dict name_places
    cdef dict declared
    cdef bint names_places  # `columns` names some by integers, so a plain array is a record.
    cdef list paths  # Each cell's readable path, or None if the features will not be named.
    cdef Py_ssize_t values_left
    cdef Py_ssize_t characters_left

    cdef Py_ssize_t place_of(self, object name) except -1
    cdef void start_example(self) noexcept
    cdef int read_plain(self, object text) except -1
    cdef bint read_array(self, object x) except -1
    cdef int point_at(self, Py_ssize_t place, Type type, const void* data, Py_ssize_t n, int width) except -1
    cdef int read_column(self, Py_ssize_t place, object value) except -1
