cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport fabs

from ..base.memory cimport allocate, release
from ..state.work cimport Work
from ..store.example cimport MAX_EXAMPLE_FEATURES, Example, Item, example_reserve, example_seal
from ..store.keys cimport INTEGER, short_key
from .inputs cimport Reader, read_key, read_value

from .errors import in_row


@cython.final
cdef class Matrix(Source):
    """Rows of examples: CSR arrays, or with no `indices` and `starts`, dense rows one after another."""

    def __cinit__(self, Py_ssize_t n_rows, Py_ssize_t n_columns, values, indices, starts, names):
        cdef Py_ssize_t row, column, size = n_columns
        cdef Reader reader = Reader(text=&self.text, old_text=0, unchanged=False)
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
        self.largest = DBL_MAX
        if names is not None:
            self.keys = <Key*>allocate(n_columns * sizeof(Key))
            if self.keys == NULL:
                raise MemoryError("no memory for the columns' names")
            names = iter(names)
            for column in range(n_columns):
                self.keys[column] = read_key(&reader, next(names))

    def __dealloc__(self):
        release(self.keys)
        release(self.text.data)

    def check_values(self, double largest, names):
        """Raise the error that a single example would, with its row."""
        cdef Py_ssize_t row = 0, at = 0, n = self.values.shape[0]
        self.largest = largest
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

    cdef bint read_row(self, Py_ssize_t row, Work* work) noexcept nogil:
        """The values were checked. Any that another thread has spoilt since then count as absent."""
        cdef Py_ssize_t first = self.starts[row] if self.is_sparse else row * self.n_columns
        cdef Py_ssize_t at, column, n = 0, end = self.starts[row + 1] if self.is_sparse else first + self.n_columns
        cdef Example* example = &work.example
        cdef Item item
        if not example_reserve(example, end - first):
            return False
        for at in range(first, end):
            column = self.indices[at] if self.is_sparse else at - first
            item.value = self.values[at]
            if 0 < fabs(item.value) <= self.largest and 0 <= column < self.n_columns:
                item.key = self.keys[column] if self.keys else short_key(INTEGER, column, 0, 8)
                example.items[n] = item
                n += 1
        example.n_items = n
        example_seal(example, self.text.data)
        return True

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        return self.starts[row + 1] - self.starts[row] if self.is_sparse else self.n_columns
