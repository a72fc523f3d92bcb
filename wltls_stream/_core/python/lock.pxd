# A readers-writer lock whose state the GIL guards, so taking it costs a few loads. Waiting releases the GIL.

cimport cython
from cpython.pythread cimport PyThread_type_lock


cdef enum:  # How a lock is held.
    READING = 0
    WRITING = 1
    AT_LENGTH = 2  # The holder will give up the GIL, so it takes its turn behind those who wait.

cdef struct Hold:
    Hold* next
    long thread
    int mode
    PyThread_type_lock wake_up
    bint woken


@cython.final
cdef class Lock:
    cdef Hold* holders
    cdef Hold* waiters
    cdef bint is_writing
    cdef long forks  # The process that the rest is about.

    cdef Turn turn(self, int mode)


cdef class Turn:
    cdef Lock lock
    cdef Hold hold

    cdef int begin(self) except -1
    cdef void end(self, bint failed) noexcept
