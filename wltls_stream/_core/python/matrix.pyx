cimport cython
from libc.math cimport fabs

from ..store.example cimport MAX_EXAMPLE_FEATURES, Item, example_free, example_reserve, example_seal
from ..store.keys cimport INTEGER, short_key
from .inputs cimport Reader, read_key, read_value

from .errors import in_row


cdef enum:
    CHUNK_COST = 40000  # In values, with 16 for a row: a few milliseconds, which is how long others wait for the lock.


@cython.final
cdef class Matrix:
    """Rows of examples: CSR arrays, or with no `indices` and `starts`, dense rows one after another."""

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns, values, indices, starts, names):
        cdef Py_ssize_t row, column, size = n_columns
        cdef Reader reader = Reader(example=&self.names, old_text=0, unchanged=False)
        self.n_rows, self.n_columns, self.values = n_rows, n_columns, values
        self.is_sparse = starts is not None
        if self.is_sparse:
            self.indices, self.starts = indices, starts.copy()  # No other thread can change a copy.
            size = len(values)
            if not (len(starts) == n_rows + 1 and self.starts[0] == 0 and self.starts[n_rows] == size == len(indices)):
                raise ValueError("X is not a valid sparse matrix: its index pointers do not match its data")
        elif len(values) != n_rows * n_columns:
            raise ValueError("X does not have as many values as its shape says")
        for row in range(n_rows):
            if self.is_sparse:
                size = self.starts[row + 1] - self.starts[row]
            if not 0 <= size <= MAX_EXAMPLE_FEATURES:
                raise in_row(ValueError(f"it has {size} features; the limit is {<int>MAX_EXAMPLE_FEATURES}"), row)
        self.has_names = names is not None
        if self.has_names:
            if not example_reserve(&self.names, n_columns):
                raise MemoryError("no memory for the columns' names")
            names = iter(names)
            for column in range(n_columns):
                self.names.items[column].key = read_key(&reader, next(names))

    def __dealloc__(self):
        example_free(&self.names)

    def check_values(self, double largest, names):
        """Raise the error that a single example would, with its row."""
        cdef Py_ssize_t row = 0, at = 0, n = self.values.shape[0]
        with nogil:
            while at < n and fabs(self.values[at]) <= largest:
                at += 1
        if at == n:
            return
        while self.is_sparse and row + 1 < self.n_rows and self.starts[row + 1] <= at:
            row += 1
        try:
            read_value(names[self.indices[at] if self.is_sparse else at % self.n_columns], self.values[at], largest)
        except ValueError as error:
            raise in_row(error, row if self.is_sparse else at // self.n_columns) from None

    cdef bint read_row(self, Py_ssize_t row, Example* example, double largest) noexcept nogil:
        """The values were checked. Any that another thread has spoilt since then count as absent."""
        cdef Py_ssize_t first = self.starts[row] if self.is_sparse else row * self.n_columns
        cdef Py_ssize_t at, column, n = 0, end = self.starts[row + 1] if self.is_sparse else first + self.n_columns
        cdef Item item
        if not example_reserve(example, end - first):
            return False
        for at in range(first, end):
            column = self.indices[at] if self.is_sparse else at - first
            item.value = self.values[at]
            if 0 < fabs(item.value) <= largest and 0 <= column < self.n_columns:
                item.key = self.names.items[column].key if self.has_names else short_key(INTEGER, column, 0, 8)
                example.items[n] = item
                n += 1
        example.n_items = n
        example_seal(example, self.names.text)
        return True

    cdef Py_ssize_t chunk_end(self, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t end = first, cost = 0
        while end < self.n_rows and cost < CHUNK_COST:
            cost += 16 + (self.starts[end + 1] - self.starts[end] if self.is_sparse else self.n_columns)
            end += 1
        return end
