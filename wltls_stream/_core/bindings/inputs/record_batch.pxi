# A batch of strings, records or vectors, parsed in advance so that the featuriser needs no GIL.

cdef enum:  # These costs are in features.
    CELL_COST = 4
    VECTOR_COST = 200  # A search of the dense index takes about as long as so many features.


cdef int end_row(RecordBatch batch, Py_ssize_t first, bint is_plain) except -1:
    """Make a row of the parser's cells from `first` on."""
    if not grow(<void**>&batch.extents, &batch.extents_capacity, (batch.n_rows + 1) * sizeof(RowExtent)):
        raise MemoryError("no memory for the example")
    batch.extents[batch.n_rows] = RowExtent(first=first, n=batch.parser.n_cells - first, is_plain=is_plain)
    batch.n_rows += 1
    return 0


cdef inline bytes cell_bytes(RecordParser parser):
    return (<char*>parser.cells)[:parser.n_cells * sizeof(Cell)]


@cython.final
cdef class RecordBatch(BatchSource):
    """Holds rows of raw input for a model with this `columns` parameter."""

    def __cinit__(self, columns):
        self.parser = RecordParser(columns)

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
        """Add the rows of a table that is given as a list of values for each name."""
        cdef list indices = [self.parser.column_index(name) for name in names]
        if len(columns) != len(indices) or any([type(one) is not list or len(one) != n_rows for one in columns]):
            raise ValueError("X does not have as many values as its shape says")
        for row in range(n_rows):
            first = self.parser.n_cells
            self.parser.start_example()
            try:
                for i in range(len(indices)):
                    self.parser.add_column(indices[i], (<list>columns[i])[row])
            except (TypeError, ValueError) as error:
                raise in_row(error, self.n_rows) from None
            end_row(self, first, False)

    def add_vectors(self, X):
        """Add the rows of an array of floats or doubles, without copying. Each row must be contiguous."""
        view = memoryview(X)
        cdef const Py_buffer* rows = PyMemoryView_GET_BUFFER(view)
        if rows.ndim != 2 or rows.format[0] not in b"fd" or rows.shape[1] > 1 and rows.strides[1] != rows.itemsize:
            raise TypeError("X must have contiguous rows of floats or doubles")
        if rows.shape[0] and not 0 < rows.shape[1] <= MAX_EXAMPLE_FEATURES:
            raise ValueError(f"the rows of X have {rows.shape[1]:,} values")
        self.parser.referents.append(view)
        for row in range(rows.shape[0]):
            data = <const char*>rows.buf + row * rows.strides[0]
            try:
                self.parser.add_numbers(PLAIN_ARRAY_COLUMN, A_VECTOR, data, rows.shape[1], rows.itemsize)
            except ValueError as error:
                raise in_row(located(error, "x"), self.n_rows) from None
            end_row(self, self.parser.n_cells - 1, True)

    def has_vector(self):
        return any([self.parser.cells[i].type == A_VECTOR for i in range(self.parser.n_cells)])

    def sizes(self):
        """Return about how many features each row has."""
        return [self.cost_of(row) for row in range(self.n_rows)]

    def first_rows(self):
        """Return, for each column, the first row in which it has a value."""
        cdef dict rows = {}
        for row in range(self.n_rows):
            for i in range(self.extents[row].first, self.extents[row].first + self.extents[row].n):
                rows.setdefault(self.parser.name_objects[self.parser.cells[i].name], row)
        return rows

    cdef int add(self, object x) except -1:
        cdef Py_ssize_t first = self.parser.n_cells
        cdef bint is_plain = True, is_dict = type(x) is dict or type(x) is READER_RECORD
        self.parser.start_example()
        if isinstance(x, str):
            self.parser.add_plain_string(x)
        elif not is_dict and isinstance(x, dict) and getattr(x, "is_plain_string", False):
            # An embedder has put the string under the name None, and its vector beside it.
            is_plain = self.parser.add_plain_string(x[None])
            for name, value in x.items():
                if name is not None:
                    self.parser.add_column(self.parser.column_index(name), value)
        elif is_dict or not self.parser.add_plain_array(x):
            is_plain = False
            for name, value in (<dict>(x if is_dict else as_record(x))).items():
                self.parser.add_column(self.parser.column_index(name), value)
        return end_row(self, first, is_plain)

    cdef bint replace(self, object x) except -1:
        """Hold only this example, and return whether it has the same string objects and values as the previous one."""
        cdef RecordParser parser = self.parser
        cdef bint was_plain = self.n_rows and self.extents[0].is_plain, is_string = isinstance(x, str)
        if was_plain and is_string and parser.n_cells and x is parser.referents[0]:
            return True
        previous = cell_bytes(parser) if self.n_rows and parser.n_cells and not is_string else None
        # Strings are compared by address, so the previous ones must stay alive while the new example is parsed.
        parser.previous_referents = parser.referents
        self.is_single, self.n_rows, parser.n_cells, parser.referents = True, 0, 0, []
        self.add(x)
        parser.previous_referents = None
        return previous is not None and was_plain == self.extents[0].is_plain and previous == cell_bytes(parser)

    cdef Record record_at(self, Py_ssize_t row) noexcept nogil:
        cdef RowExtent extent = self.extents[row]
        cdef const Cell* first = self.parser.cells + extent.first
        return Record(cells=first, n=extent.n, names=self.parser.names, is_plain=extent.is_plain)

    cdef bint read_row(self, Py_ssize_t row, Workspace* work) noexcept nogil:
        work.featuriser.record = self.record_at(row)
        return True

    cdef Py_ssize_t cost_of(self, Py_ssize_t row) noexcept nogil:
        cdef Record record = self.record_at(row)
        cdef Py_ssize_t i, cost = CELL_COST * record.n
        for i in range(record.n):
            if record.cells[i].type == A_STRING:
                cost += record.cells[i].value.text.length
            elif has_numbers(record.cells + i):
                cost += VECTOR_COST + record.cells[i].value.numbers.length
        return cost

    cdef object exception_for(self, SchemaError error):
        """Return the exception for a cell of this batch that does not fit the model, naming its column and row."""
        cdef const Cell* cell = error.cell
        cdef Py_ssize_t row = 0
        while self.extents[row].first + self.extents[row].n <= cell - self.parser.cells:
            row += 1
        subject = "x" if self.extents[row].is_plain else f"column {self.parser.name_objects[cell.name]!r:.80}"
        exception = schema_exception(error, subject, self.parser.names[cell.name].declared != AUTO)
        return exception if self.is_single else in_row(exception, row)
