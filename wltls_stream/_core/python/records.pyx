"""Strings and records, read from Python so that the featuriser needs no GIL."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from ..base.memory cimport grow, release
from ..columns.kinds cimport first_kind, fits, is_text
from ..columns.record cimport A_STRING
from ..state.work cimport Work
from ..store.columns cimport AUTO, Column, find_column

from .cells import KINDS
from .errors import in_row
from .values import as_record

cdef tuple TYPES = ("a string", "a number", "a boolean", "a date", "a list or a dict", "a list or a dict")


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
        if isinstance(x, str):
            self.cells.read_plain(x)
        else:
            for name, value in (<dict>(x if type(x) is dict else as_record(x))).items():
                self.cells.read_column(self.cells.place_of(name), value)
        return end_row(self, first, isinstance(x, str))

    cdef bint replace(self, object x) except -1:
        """Hold just this example, and return whether it has the very same strings and values as the one before."""
        cdef Cells cells = self.cells
        if self.n_rows and self.extents[0].is_plain and cells.n and x is cells.strings[0]:
            return True
        was_record = self.n_rows and not self.extents[0].is_plain
        before = (<char*>cells.cells)[:cells.n * sizeof(Cell)] if was_record and cells.n else None
        strings = cells.strings  # While they live, no other string can have their address.
        self.is_single, self.n_rows, cells.n, cells.strings = True, 0, 0, []
        self.add(x)
        is_same = before and not isinstance(x, str) and before == (<char*>cells.cells)[:cells.n * sizeof(Cell)]
        del strings
        return is_same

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
        return cost

    cdef object misfit(self, const Cell* cell, Kind expected):
        """The error for a value that does not fit its column, or with AUTO for a plain string that fits none."""
        cdef Py_ssize_t row = 0
        if expected == AUTO:
            error = TypeError("x is a string, but the model has learned records that have no single column of text")
        else:
            name = self.cells.name_objects[cell.name]
            how = "given in `columns`" if self.cells.names[cell.name].declared else "from its first value"
            error = TypeError(f"column {name!r:.80} has {TYPES[cell.type]}, but its kind, {how}, is {KINDS[expected]}")
        while self.extents[row].first + self.extents[row].n <= cell - self.cells.cells:
            row += 1
        return error if self.is_single else in_row(error, row)

    cdef int check_kinds(self, const Model* model, const double* weights) except -1:
        """Raise what learning these rows in turn would, as their first values settle the new columns."""
        cdef Kind string_kind = model.settings.string_kind, kind
        cdef bytearray kinds = bytearray(self.cells.n_names)
        cdef bint has_columns = model.columns.table.n, has_main = model.columns.main_kind != AUTO
        cdef size_t n_before, n_texts = has_main + model.columns.n_other_texts
        cdef const Column* column
        cdef const Cell* cell
        cdef Record record
        cdef Py_ssize_t row, i
        for i in range(len(kinds)):
            column = find_column(&model.columns, &self.cells.names[i].key, self.cells.names[i].hash)
            kinds[i] = column.kind if column else 0
        for row in range(self.n_rows):
            record, n_before = self.record_at(row), n_texts
            if weights[row] == 0 or record.n == 0:
                continue
            if record.is_plain and has_columns and not (kinds[0] or has_main and n_texts == 1):
                raise self.misfit(record.cells, AUTO)
            for i in range(record.n):
                cell = record.cells + i
                kind = <Kind><int>kinds[cell.name]
                if kind == AUTO:
                    kind = first_kind(record.names + cell.name, cell, string_kind)
                if not fits(kind, cell):
                    raise self.misfit(cell, kind)
                n_texts += kinds[cell.name] == AUTO and not record.is_plain and is_text(kind, cell, string_kind)
                kinds[cell.name] = <int>kind
            has_columns, has_main = True, has_main or n_before == 0 and n_texts == 1
        return 0
