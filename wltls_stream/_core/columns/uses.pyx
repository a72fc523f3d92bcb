from ..base.memory cimport grow
from ..store.columns cimport (
    AUTO, MAIN_TEXT, NO_TEXT, OTHER_TEXT, VECTOR, Standing, find_column, names_plain_arrays, only_vector,
)
from .featuriser cimport FEATURISED, MISFIT, OUT_OF_MEMORY, Use
from .kinds cimport (
    NO_FAULT, NO_MAIN_TEXT, NO_MAIN_VECTOR, Fault, fault_beside_plain_arrays, first_kind, is_text, may_stand_for,
    misfit_of, takes_plain_strings,
)
from .record cimport Cell, Name, Record

cdef double FIRST_CREDIT = 32


cdef inline bint has_plain_arrays(const Columns* columns) noexcept nogil:
    """And no other vector."""
    return columns.n_vectors == 1 and names_plain_arrays(&columns.vector_name)


cdef void open_use(Use* use, const Record* record, const Columns* columns, Kind string_kind) noexcept nogil:
    cdef const Cell* cell = record.cells + use.first
    cdef const Name* name = record.names + cell.name
    use.hash, use.new_codes, use.returned, use.word_returned, use.is_placing = name.hash, 0, 0, 0, False
    use.column = find_column(columns, &name.key, name.hash)
    if use.column == NULL and columns.n_vectors == 1 and may_stand_for(name, cell, has_plain_arrays(columns)):
        use.column = only_vector(columns)
    use.kind = <Kind>use.column.kind if use.column else first_kind(name, cell, string_kind)
    use.standing = <Standing>use.column.standing if use.column else NO_TEXT
    if not (use.column or record.is_plain) and is_text(use.kind, cell, string_kind):
        use.standing = OTHER_TEXT
    use.credit = use.column.credit if use.column else FIRST_CREDIT


cdef inline Outcome refused_if(bint condition, Featuriser* work, Fault fault) noexcept nogil:
    work.misfit.fault = fault
    return MISFIT if condition else FEATURISED


cdef void choose_main_text(Featuriser* work) noexcept nogil:
    cdef Py_ssize_t i, text = 0, n_texts = 0
    for i in range(work.n_uses):
        if work.uses[i].standing:
            text = i
            n_texts += 1
    if n_texts == 1:
        work.uses[text].standing = MAIN_TEXT


cdef Outcome find_uses(Featuriser* work, const Columns* columns, Kind string_kind) noexcept nogil:
    """Find each column and its kind, and check that the values fit."""
    cdef const Record* record = &work.record
    cdef Use* use = NULL
    cdef Py_ssize_t i
    cdef size_t length = 0, vector_axes = columns.vector_axes
    work.n_uses, work.n_placed, work.has_vector_column = 0, 0, False
    if has_plain_arrays(columns) and not record.is_plain:
        work.misfit.cell, work.misfit.fault = record.cells, fault_beside_plain_arrays(record, columns.table.n)
        if work.misfit.fault != NO_FAULT:
            return MISFIT
    for i in range(record.n):
        if i == 0 or record.cells[i].name != record.cells[i - 1].name:
            if (work.n_uses + 1) * sizeof(Use) > work.uses_capacity:
                if not grow(<void**>&work.uses, &work.uses_capacity, (work.n_uses + 1) * sizeof(Use)):
                    return OUT_OF_MEMORY
            use = work.uses + work.n_uses
            use.first = i
            open_use(use, record, columns, string_kind)
            length = use.column.length if use.column else 0
            work.n_uses += 1
            work.n_placed += length > 0
            work.has_vector_column |= use.kind == VECTOR
        use.end = i + 1
        work.misfit = misfit_of(record.cells + i, use.kind, length, &vector_axes)
        if work.misfit.fault:
            return MISFIT
    if record.is_plain and use and use.kind == VECTOR:
        return refused_if(columns.table.n and use.column == NULL, work, NO_MAIN_VECTOR)
    if record.is_plain and use:
        use.kind = use.kind if columns.main_kind == AUTO else columns.main_kind
        return refused_if(columns.table.n and not takes_plain_strings(columns, record.names), work, NO_MAIN_TEXT)
    if not (columns.main_kind or columns.n_other_texts):
        choose_main_text(work)
    return FEATURISED
