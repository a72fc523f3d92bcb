# The model's readers-writer lock. Every function here runs with the GIL, and releases it only to wait.

cdef long n_forks = 0  # How many forks lie between the process that imported this module and the present one.


def _count_fork():
    global n_forks
    n_forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)


cdef void reset_after_fork(Lock lock):
    """Drop the parent's threads from the lock. A child does not have them, and would wait for them for ever."""
    if lock.holders and lock.is_writing:
        raise RuntimeError("the process was forked while the model was learning, so this copy may be half updated")
    lock.holders = lock.waiters = NULL
    lock.n_forks = n_forks


cdef inline bint is_available(Lock lock, const LockNode* node) noexcept:
    return lock.holders == NULL or not (lock.is_writing or node.mode & WRITING)


cdef inline void wake_first_waiter(Lock lock) noexcept:
    if lock.waiters and not lock.waiters.is_woken:
        lock.waiters.is_woken = True
        pythread.PyThread_release_lock(lock.waiters.wake_up)


cdef void wait_in_queue(Lock lock, LockNode* node):
    """Wait until the node is first and the lock is available.

    No signal handler runs during the wait, because one that called the model would queue behind its own thread.
    """
    node.wake_up = pythread.PyThread_allocate_lock()
    if node.wake_up == NULL:
        raise MemoryError
    pythread.PyThread_acquire_lock(node.wake_up, pythread.WAIT_LOCK)
    cdef LockNode** end = &lock.waiters
    while end[0]:
        end = &end[0].next
    end[0] = node
    node.next = NULL
    while lock.waiters != node or not is_available(lock, node):
        node.is_woken = False
        with nogil:
            pythread.PyThread_acquire_lock(node.wake_up, pythread.WAIT_LOCK)
    lock.waiters = node.next
    pythread.PyThread_free_lock(node.wake_up)
    wake_first_waiter(lock)  # The next waiter may be a reader that can share the lock.


cdef int acquire_lock(Lock lock, LockNode* node) except -1:
    if lock.n_forks != n_forks:
        reset_after_fork(lock)
    cdef LockNode* holder = lock.holders
    node.thread = pythread.PyThread_get_thread_ident()
    while holder:
        if holder.thread == node.thread:
            raise RuntimeError("the model was called from inside one of its own calls, by its loss or a label")
        holder = holder.next
    if not is_available(lock, node) or lock.waiters and node.mode & RELEASES_GIL:
        wait_in_queue(lock, node)
    node.next = lock.holders
    lock.holders = node
    lock.is_writing = node.mode & WRITING
    return 0


cdef void release_lock(Lock lock, LockNode* node) noexcept:
    cdef LockNode** link = &lock.holders
    while link[0] and link[0] != node:
        link = &link[0].next
    if link[0]:  # After a fork the node may no longer be in the list.
        link[0] = node.next
    wake_first_waiter(lock)


@cython.final
cdef class Lock:
    cdef LockGuard guard(self, int mode):
        """Return a guard for `with lock.guard(mode)`."""
        cdef LockGuard guard = LockGuard.__new__(LockGuard)
        guard.lock = self
        guard.node.mode = mode
        return guard


cdef class LockGuard:
    cdef int begin(self) except -1:
        return acquire_lock(self.lock, &self.node)

    cdef void end(self, bint has_failed) noexcept:
        release_lock(self.lock, &self.node)

    @cython.binding(False)
    def __enter__(self):
        self.begin()

    @cython.binding(False)
    def __exit__(self, kind, error, traceback):
        self.end(kind is not None)
