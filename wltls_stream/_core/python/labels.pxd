cimport cython
from libc.stdint cimport int32_t


@cython.final
cdef class Seat:
    cdef int32_t number


@cython.final
cdef class Labels:
    cdef list objects  # By class number, with None where there is no class.
    cdef dict parts  # For a class's number, the numbers of those that were merged into it. They have no label.
    cdef dict known_parts  # Of some sets that `among` was given, until there is a new label.
    cdef dict seats

    cdef int32_t number_of(self, object label) except -2
    cdef Seat find(self, object label)
    cdef Seat reserve(self, object label, Py_ssize_t n_classes)
    cdef void occupy(self, Seat seat, int32_t number, object label) noexcept
    cdef int cancel(self, Seat seat, object label) except -1
    cdef object remove(self, object label)
    cdef list in_use(self)

cdef int check_label(object label) except -1
