# A readers-writer lock whose state the GIL guards, so taking it costs a few loads. Waiting releases the GIL.

from cpython.pythread cimport PyThread_type_lock


cdef enum:  # How a lock is held.
    READING = 0
    WRITING = 1
    AT_LENGTH = 2  # The holder will give up the GIL, so it takes its turn behind those who wait.

cdef struct Hold:  # On the stack of the thread that holds or waits.
    Hold* next
    long thread
    int mode
    PyThread_type_lock wake_up
    bint woken

cdef struct Lock:
    Hold* holders
    Hold* waiters
    bint is_writing
    long forks  # The process that the rest is about.

cdef int acquire(Lock* lock, Hold* hold, int mode) except -1
cdef void unlock(Lock* lock, Hold* hold) noexcept
