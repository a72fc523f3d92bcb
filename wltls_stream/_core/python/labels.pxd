cimport cython
from libc.stdint cimport int32_t


cdef enum:
    UNDECIDED = -2

cdef struct Link:
    Py_hash_t hash
    int32_t next
    int32_t first  # The head of the chain of the bucket that has this link's number.


@cython.final
cdef class Labels:
    cdef list objects
    cdef Link* links
    cdef Py_ssize_t room

    cdef int32_t find(self, object label, Py_hash_t hashed, list verdicts) except -3
    cdef int reserve(self, Py_ssize_t bound) except -1
    cdef void add(self, int32_t number, object label, Py_hash_t hashed) noexcept
    cdef object remove(self, int32_t number)
    cdef list in_use(self)

cdef Py_hash_t checked_hash(object label) except -1
cdef int settle(list verdicts) except -1
