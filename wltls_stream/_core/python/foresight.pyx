"""Raises what learning a batch's rows in turn would, as their first values settle the new columns."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from ..columns.kinds cimport (
    NO_FAULT, NO_MAIN_TEXT, NO_MAIN_VECTOR, Fault, Misfit, fault_beside_plain_arrays, first_kind, is_text,
    may_stand_for, misfit_of,
)
from ..columns.record cimport A_STRING, Cell, Name, Record
from ..store.columns cimport AUTO, VECTOR, Column, Kind, find_column, names_plain_arrays, placed_size


@cython.internal
@cython.final
cdef class Foresight:
    """The model's columns as they will be, with a kind and a length for each of the batch's names."""

    cdef Records records
    cdef uint8_t[::1] kinds
    cdef uint32_t[::1] lengths
    cdef Kind string_kind
    cdef size_t n_columns, n_texts, n_vectors, vector_axes, new_bytes
    cdef bint has_main, has_plain_arrays

    cdef int start(self, Records records, const Model* model) except -1:
        cdef const Column* column
        cdef size_t i, n = records.cells.n_names
        self.records, self.string_kind = records, model.settings.string_kind
        self.kinds, self.lengths = bytearray(n), memoryview(bytearray(4 * n)).cast("I")
        for i in range(n):
            column = find_column(&model.columns, &records.cells.names[i].key, records.cells.names[i].hash)
            if column:
                self.kinds[i], self.lengths[i] = column.kind, column.length
        self.n_columns, self.has_main = model.columns.table.n, model.columns.main_kind != AUTO
        self.n_texts = self.has_main + model.columns.n_other_texts
        self.n_vectors, self.vector_axes = model.columns.n_vectors, model.columns.vector_axes
        self.has_plain_arrays = self.n_vectors == 1 and names_plain_arrays(&model.columns.vector_name)
        return 0

    cdef Fault fault_of(self, const Record* record) noexcept:
        """Of the record as a whole."""
        if not record.is_plain:
            return fault_beside_plain_arrays(record, self.n_columns) if self.has_plain_arrays else NO_FAULT
        if self.n_columns == 0 or self.kinds[record.cells.name]:
            return NO_FAULT
        if record.cells.type == A_STRING:
            return NO_FAULT if self.has_main and self.n_texts == 1 else NO_MAIN_TEXT
        return NO_FAULT if self.n_vectors == 1 else NO_MAIN_VECTOR

    cdef int add(self, const Record* record) except -1:
        cdef size_t n_texts = self.n_texts, only_length = self.vector_axes if self.n_vectors == 1 else 0
        cdef bint had_plain_arrays = self.has_plain_arrays
        cdef Misfit misfit = Misfit(fault=self.fault_of(record), cell=record.cells, kind=AUTO, length=0)
        cdef const Cell* cell
        cdef const Name* name
        cdef Py_ssize_t i
        for i in range(0 if misfit.fault else record.n):
            cell, name = record.cells + i, record.names + record.cells[i].name
            if self.kinds[cell.name]:
                misfit = misfit_of(cell, <Kind>self.kinds[cell.name], self.lengths[cell.name], &self.vector_axes)
            elif only_length and may_stand_for(name, cell, had_plain_arrays):
                misfit = misfit_of(cell, VECTOR, only_length, &self.vector_axes)
            else:
                misfit = misfit_of(cell, first_kind(name, cell, self.string_kind), 0, &self.vector_axes)
                self.add_column(name, cell, misfit.kind, record.is_plain)
            if misfit.fault:
                break
        if misfit.fault:
            raise self.records.refusal(misfit)
        self.has_main |= n_texts == 0 and self.n_texts == 1
        return 0

    cdef void add_column(self, const Name* name, const Cell* cell, Kind kind, bint is_plain) noexcept:
        self.kinds[cell.name] = kind
        self.n_columns += 1
        self.n_texts += not is_plain and is_text(kind, cell, self.string_kind)
        if kind == VECTOR:
            self.lengths[cell.name] = cell.value.numbers.length
            self.n_vectors += 1
            self.new_bytes += placed_size(&name.key, kind)
            self.has_plain_arrays = self.n_vectors == 1 and names_plain_arrays(&name.key)


cdef Growth check_kinds(Records records, const Model* model, const double* weights) except *:
    cdef Foresight foresight = Foresight()
    cdef Record record
    cdef Py_ssize_t row
    foresight.start(records, model)
    for row in range(records.n_rows):
        record = records.record_at(row)
        if weights[row] and record.n:
            foresight.add(&record)
    return Growth(axes=foresight.vector_axes - model.columns.vector_axes, bytes=foresight.new_bytes)
