cdef class Source:
    """A checked batch, which can be read without the GIL: a `Matrix` of features, or `Records`."""

    cdef bint read_row(self, Py_ssize_t row, Work* work) noexcept nogil:
        """Make that row the work's example. It fails only for lack of memory."""
        return False

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        """About how many features the row has."""
        return 0

    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t end = first, cost = 0
        while end < self.n_rows and cost < CHUNK_COST:
            cost += 16 + self.cost_of(end)
            end += 1
        return end
