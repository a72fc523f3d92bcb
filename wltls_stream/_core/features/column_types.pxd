# Which kind a new column gets, and which values fit a column of each kind.
# A "plain" string or array is one that is the whole input, and so has no column name.

cimport wltls_stream._core.tuning as tuning
from ..base.keys cimport INTEGER, key_kind
from .columns cimport (
    AUTO, BOOLEAN, CATEGORY, DATE, MAX_VECTOR_AXES, NESTED, NUMBER, TEXT_COLUMN, VECTOR, WORDS, ColumnKind,
    names_plain_arrays,
)
from .record cimport A_BOOLEAN, A_DATE, A_NUMBER, A_STRING, A_VECTOR, Cell, Name, Record, has_date, has_numbers


cdef enum Fault:
    NO_FAULT
    WRONG_KIND
    WRONG_LENGTH
    HAS_NAN
    TOO_MANY_AXES
    NO_MAIN_TEXT  # A plain string came, but the model has no single text column that it could belong to.
    NO_MAIN_VECTOR  # A plain array came, but the model has no single vector column that it could belong to.
    ONLY_ARRAYS  # A record of numbers came, but the model knows numbers only by their index in a plain array.
    SEVERAL_VECTORS  # A record has several vectors, and nothing says which of them matches the model's plain arrays.

cdef struct SchemaError:
    Fault fault
    const Cell* cell  # The value that does not fit.
    ColumnKind kind  # The kind of its column.
    size_t length  # The number of axes that its column has.


cdef inline ColumnKind infer_kind(const Name* name, const Cell* cell, ColumnKind string_kind) noexcept nogil:
    """Return the kind of a new column that starts with this value. `string_kind` is the default for strings."""
    if name.declared != AUTO:
        return name.declared
    if cell.type == A_STRING:
        return TEXT_COLUMN if string_kind == AUTO else string_kind
    if cell.type == A_NUMBER:
        return NUMBER
    if cell.type == A_VECTOR:
        return VECTOR
    return BOOLEAN if cell.type == A_BOOLEAN else DATE if cell.type == A_DATE else NESTED


cdef inline bint fits(ColumnKind kind, const Cell* cell) noexcept nogil:
    if cell.type == A_STRING:
        return kind in (AUTO, TEXT_COLUMN, WORDS, CATEGORY) or kind == DATE and has_date(cell)
    if cell.type == A_NUMBER or cell.type == A_BOOLEAN:  # Data frames turn booleans into numbers when one is missing.
        return kind == NUMBER or kind == BOOLEAN and (cell.value.number == 0 or cell.value.number == 1)
    return kind == (DATE if cell.type == A_DATE else NESTED) or kind == VECTOR and has_numbers(cell)


cdef inline SchemaError check_cell(
    const Cell* cell, ColumnKind kind, size_t length, size_t* vector_axes
) noexcept nogil:
    """Check a value against its column. A vector column of length 0 is new, and its axes are added to `vector_axes`."""
    cdef SchemaError error = SchemaError(NO_FAULT if fits(kind, cell) else WRONG_KIND, cell, kind, length)
    if kind != VECTOR or error.fault:
        return error
    if length == 0:
        vector_axes[0] += cell.value.numbers.length
    if length and length != cell.value.numbers.length:
        error.fault = WRONG_LENGTH
    elif cell.value.numbers.has_nan:
        error.fault = HAS_NAN
    elif vector_axes[0] > MAX_VECTOR_AXES:
        error.fault = TOO_MANY_AXES
    return error


cdef inline bint matches_only_vector(const Name* name, const Cell* cell, bint model_has_plain_arrays) noexcept nogil:
    """Return whether a value of unknown name belongs to the model's only vector column. One of them must be plain."""
    return infer_kind(name, cell, AUTO) == VECTOR and (model_has_plain_arrays or names_plain_arrays(&name.key))


cdef inline Fault check_against_plain_arrays(const Record* record, size_t n_columns) noexcept nogil:
    """Check a record for a model whose only vectors have been plain arrays."""
    cdef Py_ssize_t i, n_vectors = 0, n_like_arrays = 0
    cdef const Name* name
    for i in range(record.n):
        name = record.names + record.cells[i].name
        n_vectors += infer_kind(name, record.cells + i, AUTO) == VECTOR
        # An array of strings or objects is read as a record whose names are integers.
        n_like_arrays += record.cells[i].type == A_NUMBER or key_kind(&name.key) == INTEGER
    if n_vectors:
        return SEVERAL_VECTORS if n_vectors > 1 else NO_FAULT
    return ONLY_ARRAYS if n_columns == 1 and n_like_arrays == record.n > 0 else NO_FAULT


cdef inline bint is_text(ColumnKind kind, const Cell* first, ColumnKind string_kind) noexcept nogil:
    """Return whether plain strings could belong to a column of this kind and first value."""
    return (kind == TEXT_COLUMN or kind == WORDS or kind == string_kind) and not has_date(first)


cdef inline bint rivals_main_text(const Cell* first, const Cell* main, size_t n_main_values) noexcept nogil:
    """Return whether a new text column may be the real text, as when the main one only came first because this one was
    missing. `main` is the main text's cell in the same record, or NULL.
    """
    cdef size_t main_length = main.value.text.length if main and main.type == A_STRING else 0
    return n_main_values < tuning.MIN_MAIN_TEXT_VALUES and first.value.text.length > main_length
