cimport cython
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_get_thread_ident,
    PyThread_release_lock,
)

import os

cdef long forks = 0


def _count_fork():
    global forks
    forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)


cdef int forget_parents_threads(Lock lock) except -1:
    """A forked child inherits the holds of threads that it does not have, and would wait for them for ever."""
    if lock.holders and lock.is_writing:
        raise RuntimeError("the process was forked while the model was learning, so this copy may be half updated")
    lock.holders = lock.waiters = NULL
    lock.forks = forks
    return 0


cdef inline bint is_open_to(Lock lock, const Hold* hold) noexcept:
    return lock.holders == NULL or not (lock.is_writing or hold.mode & WRITING)


cdef inline void wake_first(Lock lock) noexcept:
    if lock.waiters and not lock.waiters.woken:
        lock.waiters.woken = True
        PyThread_release_lock(lock.waiters.wake_up)


cdef int wait_for_turn(Lock lock, Hold* hold) except -1:
    """No signal handler runs during the wait, so none can queue up behind its own thread."""
    hold.wake_up = PyThread_allocate_lock()
    if hold.wake_up == NULL:
        raise MemoryError
    PyThread_acquire_lock(hold.wake_up, WAIT_LOCK)
    cdef Hold** end = &lock.waiters
    while end[0]:
        end = &end[0].next
    end[0] = hold
    hold.next = NULL
    while lock.waiters != hold or not is_open_to(lock, hold):
        hold.woken = False
        with nogil:
            PyThread_acquire_lock(hold.wake_up, WAIT_LOCK)
    lock.waiters = hold.next
    PyThread_free_lock(hold.wake_up)
    wake_first(lock)
    return 0


cdef int acquire(Lock lock, Hold* hold) except -1:
    if lock.forks != forks:
        forget_parents_threads(lock)
    cdef Hold* holder = lock.holders
    hold.thread = PyThread_get_thread_ident()
    while holder:
        if holder.thread == hold.thread:
            raise RuntimeError("the model was called from inside one of its own calls, by its loss or a label")
        holder = holder.next
    if not is_open_to(lock, hold) or lock.waiters and hold.mode & AT_LENGTH:
        wait_for_turn(lock, hold)
    hold.next = lock.holders
    lock.holders = hold
    lock.is_writing = hold.mode & WRITING
    return 0


cdef void unlock(Lock lock, Hold* hold) noexcept:
    cdef Hold** link = &lock.holders
    while link[0] and link[0] != hold:
        link = &link[0].next
    if link[0]:  # A fork may have cleared it.
        link[0] = hold.next
    wake_first(lock)


@cython.final
cdef class Lock:
    cdef Turn turn(self, int mode):
        cdef Turn turn = Turn.__new__(Turn)
        turn.lock = self
        turn.hold.mode = mode
        return turn


cdef class Turn:
    """The one way to hold the lock: `with lock.turn(mode)`."""

    cdef int begin(self) except -1:
        return acquire(self.lock, &self.hold)

    cdef void end(self, bint failed) noexcept:
        unlock(self.lock, &self.hold)

    @cython.binding(False)
    def __enter__(self):
        self.begin()

    @cython.binding(False)
    def __exit__(self, kind, error, traceback):
        self.end(kind is not None)
