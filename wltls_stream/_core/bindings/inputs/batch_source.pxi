# The interface of a batch. A batch is processed in chunks, and other threads can take the model's lock between them.

cdef enum:  # Costs are in features.
    CHUNK_COST = 40000  # A chunk takes a few milliseconds, which is how long other threads may wait for the lock.
    ROW_COST = 16  # What a row costs even if it has no features.


cdef class BatchSource:
    """A checked batch, whose rows can be read without the GIL."""

    cdef bint read_row(self, Py_ssize_t row, Workspace* work) noexcept nogil:
        """Make that row the workspace's example, and return False if there is no memory."""
        return False

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        """Return about how many features the row has."""
        return 0

    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil:
        """Return the row just after the chunk that starts at `first`."""
        cdef Py_ssize_t end = first, cost = 0
        while end < self.n_rows and cost < CHUNK_COST:
            cost += ROW_COST + self.cost_of(end)
            end += 1
        return end
