"""Strings, records and vectors, read from Python so that the featuriser needs no GIL."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_GET_BUFFER

from ..base.memory cimport grow, release
from ..columns.record cimport A_STRING, A_VECTOR, Cell, has_numbers
from ..state.work cimport Work
from ..store.example cimport MAX_EXAMPLE_FEATURES
from .misfits cimport error_for

from .errors import in_row, located
from .values import as_record

cdef Py_ssize_t VECTOR_COST = 200  # A search of the space takes about as long as so many features.


cdef int end_row(Records self, Py_ssize_t first, bint is_plain) except -1:
    if not grow(<void**>&self.extents, &self.capacity, (self.n_rows + 1) * sizeof(Extent)):
        raise MemoryError("no memory for the example")
    self.extents[self.n_rows] = Extent(first=first, n=self.cells.n - first, is_plain=is_plain)
    self.n_rows += 1
    return 0


@cython.final
cdef class Records(Source):
    """Rows of raw input, for a model with this `columns` parameter."""

    def __cinit__(self, columns):
        self.cells = Cells(columns)

    def __dealloc__(self):
        release(self.extents)

    def add_rows(self, rows):
        for x in rows:
            PyErr_CheckSignals()
            try:
                self.add(x)
            except (TypeError, ValueError) as error:
                raise in_row(error, self.n_rows) from None

    def add_table(self, list names, list columns, Py_ssize_t n_rows):
        """Add the rows of a list of values for each name."""
        cdef Py_ssize_t row, i, first
        cdef list places = [self.cells.place_of(name) for name in names]
        if len(columns) != len(places) or any([type(one) is not list or len(one) != n_rows for one in columns]):
            raise ValueError("X does not have as many values as its shape says")
        for row in range(n_rows):
            first = self.cells.n
            self.cells.start_example()
            try:
                for i in range(len(places)):
                    self.cells.read_column(places[i], (<list>columns[i])[row])
            except (TypeError, ValueError) as error:
                raise in_row(error, self.n_rows) from None
            end_row(self, first, False)

    def add_vectors(self, X):
        """Add the rows of an array of floats or doubles, each of which is contiguous. Nothing is copied."""
        cdef Py_ssize_t row
        view = memoryview(X)
        cdef const Py_buffer* rows = PyMemoryView_GET_BUFFER(view)
        if rows.ndim != 2 or rows.format[0] not in b"fd" or rows.shape[1] > 1 and rows.strides[1] != rows.itemsize:
            raise TypeError("X must have contiguous rows of floats or doubles")
        if rows.shape[0] and not 0 < rows.shape[1] <= MAX_EXAMPLE_FEATURES:
            raise ValueError(f"the rows of X have {rows.shape[1]:,} values")
        self.cells.strings.append(view)
        for row in range(rows.shape[0]):
            try:
                self.cells.point_at(1, A_VECTOR, <char*>rows.buf + row * rows.strides[0], rows.shape[1], rows.itemsize)
            except ValueError as error:
                raise in_row(located(error, "x"), self.n_rows) from None
            end_row(self, self.cells.n - 1, True)

    def has_vector(self):
        cdef Py_ssize_t i
        return any([self.cells.cells[i].type == A_VECTOR for i in range(self.cells.n)])

    def sizes(self):
        return [self.cost_of(row) for row in range(self.n_rows)]

    def first_rows(self):
        """The first row where each column has a value."""
        cdef Py_ssize_t row, i
        cdef dict rows = {}
        for row in range(self.n_rows):
            for i in range(self.extents[row].first, self.extents[row].first + self.extents[row].n):
                rows.setdefault(self.cells.name_objects[self.cells.cells[i].name], row)
        return rows

    cdef int add(self, object x) except -1:
        cdef Py_ssize_t first = self.cells.n
        self.cells.start_example()
        cdef bint is_plain = True
        if isinstance(x, str):
            self.cells.read_plain(x)
        elif type(x) is dict or not self.cells.read_array(x):
            is_plain = False
            for name, value in (<dict>(x if type(x) is dict else as_record(x))).items():
                self.cells.read_column(self.cells.place_of(name), value)
        return end_row(self, first, is_plain)

    cdef bint replace(self, object x) except -1:
        """Hold just this example, and return whether it has the very same strings and values as the one before."""
        cdef Cells cells = self.cells
        cdef bint was_plain = self.n_rows and self.extents[0].is_plain, is_string = isinstance(x, str)
        if was_plain and is_string and cells.n and x is cells.strings[0]:
            return True
        before = (<char*>cells.cells)[:cells.n * sizeof(Cell)] if self.n_rows and cells.n and not is_string else None
        cells.earlier = cells.strings  # While they live, no other string can have their address.
        self.is_single, self.n_rows, cells.n, cells.strings = True, 0, 0, []
        self.add(x)
        cells.earlier = None
        if before is None or was_plain != self.extents[0].is_plain:
            return False
        return before == (<char*>cells.cells)[:cells.n * sizeof(Cell)]

    cdef Record record_at(self, Py_ssize_t row) noexcept nogil:
        cdef Extent extent = self.extents[row]
        cdef const Cell* first = self.cells.cells + extent.first
        return Record(cells=first, n=extent.n, names=self.cells.names, is_plain=extent.is_plain)

    cdef bint read_row(self, Py_ssize_t row, Work* work) noexcept nogil:
        work.featuriser.record = self.record_at(row)
        return True

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        cdef Record record = self.record_at(row)
        cdef Py_ssize_t i, cost = 4 * record.n
        for i in range(record.n):
            if record.cells[i].type == A_STRING:
                cost += record.cells[i].value.text.length
            elif has_numbers(record.cells + i):
                cost += VECTOR_COST + record.cells[i].value.numbers.length
        return cost

    cdef object refusal(self, Misfit misfit):
        cdef const Cell* cell = misfit.cell
        cdef Py_ssize_t row = 0
        while self.extents[row].first + self.extents[row].n <= cell - self.cells.cells:
            row += 1
        subject = "x" if self.extents[row].is_plain else f"column {self.cells.name_objects[cell.name]!r:.80}"
        error = error_for(misfit, subject, self.cells.names[cell.name].declared)
        return error if self.is_single else in_row(error, row)
