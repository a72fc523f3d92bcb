# Which kind a column has, and which values fit it.

from ..store.columns cimport (
    AUTO, BOOLEAN, CATEGORY, DATE, NESTED, NUMBER, TEXT_COLUMN, WORDS, Columns, Kind, find_column,
)
from .record cimport A_BOOLEAN, A_DATE, A_NUMBER, A_STRING, Cell, Name, has_date


cdef inline Kind first_kind(const Name* name, const Cell* cell, Kind string_kind) noexcept nogil:
    """The kind of a column that starts with this value."""
    if name.declared != AUTO:
        return name.declared
    if cell.type == A_STRING:
        return TEXT_COLUMN if string_kind == AUTO else string_kind
    if cell.type == A_NUMBER:
        return NUMBER
    return BOOLEAN if cell.type == A_BOOLEAN else DATE if cell.type == A_DATE else NESTED


cdef inline bint fits(Kind kind, const Cell* cell) noexcept nogil:
    if cell.type == A_STRING:
        return kind <= CATEGORY or kind == DATE and has_date(cell)
    if cell.type == A_NUMBER or cell.type == A_BOOLEAN:  # Frames turn booleans into numbers when one is missing.
        return kind == NUMBER or kind == BOOLEAN and (cell.value.number == 0 or cell.value.number == 1)
    return kind == (DATE if cell.type == A_DATE else NESTED)


cdef inline bint is_text(Kind kind, const Cell* first, Kind string_kind) noexcept nogil:
    """Whether a plain string could stand for a column that starts so."""
    return (kind == TEXT_COLUMN or kind == WORDS or kind == string_kind) and not has_date(first)


cdef inline bint takes_plain_strings(const Columns* columns, const Name* nameless) noexcept nogil:
    """Whether the model has learned plain strings, or just one column that they could stand for."""
    if columns.main_kind != AUTO and columns.n_other_texts == 0:
        return True
    return find_column(columns, &nameless.key, nameless.hash) != NULL
