# Which kind a column has, and which values fit it.

from ..store.columns cimport (
    AUTO, BOOLEAN, CATEGORY, DATE, NESTED, NUMBER, TEXT_COLUMN, VECTOR, WORDS, Columns, Kind, find_column,
    names_plain_arrays,
)
from ..store.keys cimport INTEGER, key_kind
from ..store.space cimport MOST_VECTOR_AXES
from .record cimport A_BOOLEAN, A_DATE, A_NUMBER, A_STRING, A_VECTOR, Cell, Name, Record, has_date, has_numbers


cdef enum Fault:
    NO_FAULT
    WRONG_KIND
    WRONG_LENGTH
    HAS_GAP
    TOO_MANY_AXES
    NO_MAIN_TEXT  # A plain string or array has no column to stand for.
    NO_MAIN_VECTOR
    ONLY_ARRAYS  # A record in place of an array, for a model that knows numbers only by their places in one.
    SEVERAL_VECTORS  # Nothing says which of them the model's plain arrays are.

cdef struct Misfit:
    Fault fault
    const Cell* cell
    Kind kind  # Of its column.
    size_t length


cdef inline Kind first_kind(const Name* name, const Cell* cell, Kind string_kind) noexcept nogil:
    """The kind of a column that starts with this value."""
    if name.declared != AUTO:
        return name.declared
    if cell.type == A_STRING:
        return TEXT_COLUMN if string_kind == AUTO else string_kind
    if cell.type == A_NUMBER:
        return NUMBER
    if cell.type == A_VECTOR:
        return VECTOR
    return BOOLEAN if cell.type == A_BOOLEAN else DATE if cell.type == A_DATE else NESTED


cdef inline bint fits(Kind kind, const Cell* cell) noexcept nogil:
    if cell.type == A_STRING:
        return kind <= CATEGORY or kind == DATE and has_date(cell)
    if cell.type == A_NUMBER or cell.type == A_BOOLEAN:  # Frames turn booleans into numbers when one is missing.
        return kind == NUMBER or kind == BOOLEAN and (cell.value.number == 0 or cell.value.number == 1)
    return kind == (DATE if cell.type == A_DATE else NESTED) or kind == VECTOR and has_numbers(cell)


cdef inline Misfit misfit_of(const Cell* cell, Kind kind, size_t length, size_t* vector_axes) noexcept nogil:
    """A vector column with a length of 0 is new, and adds to the axes."""
    cdef Misfit found = Misfit(fault=NO_FAULT if fits(kind, cell) else WRONG_KIND, cell=cell, kind=kind, length=length)
    if kind != VECTOR or found.fault:
        return found
    vector_axes[0] += 0 if length else cell.value.numbers.length
    if length and length != cell.value.numbers.length:
        found.fault = WRONG_LENGTH
    elif cell.value.numbers.has_gap:
        found.fault = HAS_GAP
    elif vector_axes[0] > MOST_VECTOR_AXES:
        found.fault = TOO_MANY_AXES
    return found


cdef inline bint may_stand_for(const Name* name, const Cell* cell, bint others_are_plain) noexcept nogil:
    """Whether a cell of a new column belongs to the model's only vector column: one of the two must have no name."""
    return first_kind(name, cell, AUTO) == VECTOR and (others_are_plain or names_plain_arrays(&name.key))


cdef inline Fault fault_beside_plain_arrays(const Record* record, size_t n_columns) noexcept nogil:
    """Of a record, for a model whose only vectors have had no name. An array of strings or objects is a record."""
    cdef Py_ssize_t i, n_vectors = 0, n_like_arrays = 0
    cdef const Name* name
    for i in range(record.n):
        name = record.names + record.cells[i].name
        n_vectors += first_kind(name, record.cells + i, AUTO) == VECTOR
        n_like_arrays += record.cells[i].type == A_NUMBER or key_kind(&name.key) == INTEGER
    if n_vectors:
        return SEVERAL_VECTORS if n_vectors > 1 else NO_FAULT
    return ONLY_ARRAYS if n_columns == 1 and n_like_arrays == record.n > 0 else NO_FAULT


cdef inline bint is_text(Kind kind, const Cell* first, Kind string_kind) noexcept nogil:
    """Whether a plain string could stand for a column that starts so."""
    return (kind == TEXT_COLUMN or kind == WORDS or kind == string_kind) and not has_date(first)


cdef inline bint takes_plain_strings(const Columns* columns, const Name* nameless) noexcept nogil:
    """Whether the model has learned plain strings, or just one column that they could stand for."""
    if columns.main_kind != AUTO and columns.n_other_texts == 0:
        return True
    return find_column(columns, &nameless.key, nameless.hash) != NULL
