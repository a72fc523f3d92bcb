# A batch of examples whose features are the columns of a dense or sparse matrix.


@cython.final
cdef class FeatureMatrix(BatchSource):
    """Takes CSR arrays, or dense rows one after another if `indices` and `starts` are None. It copies no values."""

    cdef list keep_alive
    cdef Py_ssize_t n_columns, n_values
    cdef const double* values
    cdef const int32_t* indices
    cdef const int64_t* starts
    cdef bint is_sparse
    cdef double max_value
    cdef Key* keys  # The key of each column, or NULL if the keys are the column indices.
    cdef KeyText key_text

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns, values, indices, starts, names):
        cdef KeyWriter writer = KeyWriter(text=&self.key_text, previous_length=0, is_unchanged=False)
        self.keep_alive, self.n_rows, self.n_columns, self.max_value = [], n_rows, n_columns, DBL_MAX
        self.values = <const double*>borrow_array(self.keep_alive, values, "d", 8)
        self.n_values = size = len(values)
        self.is_sparse = starts is not None
        if self.is_sparse:
            self.indices = <const int32_t*>borrow_array(self.keep_alive, indices, "il", 4)
            # The row boundaries are copied so that no other thread can change them once they are checked.
            self.starts = <const int64_t*>borrow_array(self.keep_alive, starts.copy(), "lq", 8)
            if not (len(starts) == n_rows + 1 and self.starts[0] == 0 and self.starts[n_rows] == size == len(indices)):
                raise ValueError("X is not a valid sparse matrix: its index pointers do not match its data")
        elif size != n_rows * n_columns:
            raise ValueError("X does not have as many values as its shape says")
        for row in range(n_rows):
            size = self.cost_of(row)
            if not 0 <= size <= MAX_EXAMPLE_FEATURES:
                raise in_row(ValueError(f"it has {size} features; the limit is {<int>MAX_EXAMPLE_FEATURES}"), row)
        if names is not None:
            self.keys = <Key*>allocate(n_columns * sizeof(Key))
            if self.keys == NULL:
                raise MemoryError("no memory for the columns' names")
            names = iter(names)
            for column in range(n_columns):
                self.keys[column] = parse_key(&writer, next(names))

    def __dealloc__(self):
        release(self.keys)
        release(self.key_text.data)

    def check_values(self, double max_value, names):
        """Raise, for the first bad value, the error that a single example would, with its row."""
        cdef Py_ssize_t row = 0, at = 0
        self.max_value = max_value
        with nogil:
            while at < self.n_values and fabs(self.values[at]) <= max_value:
                at += 1
        if at == self.n_values:
            return
        while self.is_sparse and row + 1 < self.n_rows and self.starts[row + 1] <= at:
            row += 1
        name = names[self.indices[at] if self.is_sparse else at % self.n_columns]
        try:
            checked_value(name, self.values[at], max_value)
        except ValueError as error:
            raise in_row(error, row if self.is_sparse else at // self.n_columns) from None

    cdef bint read_row(self, Py_ssize_t row, Workspace* work) noexcept nogil:
        cdef Py_ssize_t first = self.starts[row] if self.is_sparse else row * self.n_columns
        cdef Py_ssize_t at, column, n = 0, end = first + self.cost_of(row)
        cdef Example* example = &work.example
        cdef Item item
        if not example_reserve(example, end - first):
            return False
        for at in range(first, end):
            column = self.indices[at] if self.is_sparse else at - first
            item.value = self.values[at]
            # Another thread may have changed the arrays since they were checked, so a bad entry is skipped.
            if 0 < fabs(item.value) <= self.max_value and 0 <= column < self.n_columns:
                item.key = self.keys[column] if self.keys else short_key(keys.INTEGER, column, 0, 8)
                example.items[n] = item
                n += 1
        example.n_items = n
        example_seal(example, self.key_text.data)
        return True

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        """Return exactly how many values the row stores."""
        return self.starts[row + 1] - self.starts[row] if self.is_sparse else self.n_columns
