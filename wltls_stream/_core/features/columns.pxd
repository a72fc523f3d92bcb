# What the model knows about each column of its raw input.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from ..base.hash_table cimport INDEX_BYTES_PER_RECORD, HashTable, record_at, table_find
from ..base.keys cimport NOTHING, TUPLE, Key, is_long, key_kind, key_length
from ..base.sizes cimport BLOCK_OVERHEAD, capacity_for


cdef enum ColumnKind:  # The order is that of the bindings' `KINDS`, and is part of the file format.
    AUTO
    TEXT_COLUMN
    WORDS
    CATEGORY
    NUMBER
    DATE
    NESTED
    BOOLEAN
    VECTOR
    IGNORE


cdef enum TextRole:  # The order is part of the file format.
    NO_TEXT
    MAIN_TEXT  # It has the same features as a plain string, which stands for it while no column is OTHER_TEXT.
    OTHER_TEXT  # A plain string could as well be meant for this column.
    SHARED_TEXT  # It came after plain strings, and its words are theirs. Its whole value is its own.


cdef enum:
    MAX_SAMPLED = 63
    MAX_VECTOR_AXES = 32768  # Of all vector columns together.


# A record of the columns' hash table. A column that has axes in the dense index is dense, and is never dropped.
cdef struct Column:
    uint64_t hash  # Of its key.
    Key key
    uint64_t n_values
    uint64_t last_seen  # The number of the latest example that had it.
    double id_budget  # How many more new id-like values the column may turn into features.
    double* sample  # A sorted sample of a number column's values.
    uint32_t n_sampled
    uint8_t kind
    uint8_t text_role
    uint16_t n_axes
    uint32_t first_axis
    float presence  # It rises while most records have this number column, which then gets an axis.


# All but the first two fields are totals over the columns. `count_column` keeps them true.
cdef struct Columns:
    HashTable table
    uint64_t numbers_stay_sparse  # It is set in copies that are to be merged, which could not agree on new axes.
    size_t sparse_bytes
    size_t dense_bytes
    size_t n_dense
    ColumnKind main_text_kind  # It is AUTO while no named column is the main text.
    uint64_t n_main_text_values
    size_t n_other_texts
    bint has_plain_strings
    size_t n_vectors
    size_t vector_axes
    Key vector_name  # It means something only while there is exactly one vector column.


cdef inline Column* column_at(const Columns* columns, size_t index) noexcept nogil:
    return <Column*>record_at(&columns.table, index, sizeof(Column))


cdef inline Column* find_column(const Columns* columns, uint64_t hashed) noexcept nogil:
    return <Column*>table_find(&columns.table, hashed, sizeof(Column))


cdef inline bint names_plain_arrays(const Key* key) noexcept nogil:
    """Return whether this is the empty tuple, which names the column of arrays that come without a record."""
    return key_kind(key) == TUPLE and key_length(key) == 0


cdef inline size_t record_bytes(const Key* key) noexcept nogil:
    return sizeof(Column) + INDEX_BYTES_PER_RECORD + (key_length(key) + BLOCK_OVERHEAD if is_long(key) else 0)


cdef inline size_t dense_column_bytes(const Key* key, ColumnKind kind) noexcept nogil:
    """Return the most that the column will ever take, since the budget cannot drop it later."""
    return record_bytes(key) + (8 * capacity_for(MAX_SAMPLED) + BLOCK_OVERHEAD if kind == NUMBER else 0)


cdef inline size_t sparse_column_bytes(const Column* column) noexcept nogil:
    return record_bytes(&column.key) + (8 * capacity_for(column.n_sampled) + BLOCK_OVERHEAD if column.n_sampled else 0)


cdef inline void count_column(Columns* columns, const Column* column, int sign) noexcept nogil:
    """Add a column to the totals with the sign 1, or take it out with -1. Take it out before it changes."""
    if column.n_axes:
        columns.n_dense += sign
        columns.dense_bytes += sign * dense_column_bytes(&column.key, <ColumnKind>column.kind)
    else:
        columns.sparse_bytes += sign * sparse_column_bytes(column)
    if column.kind == VECTOR:
        columns.n_vectors += sign
        columns.vector_axes += sign * column.n_axes
        columns.vector_name = column.key
    columns.n_other_texts += sign * (column.text_role == OTHER_TEXT)
    if column.text_role == MAIN_TEXT:
        columns.main_text_kind = <ColumnKind>column.kind if sign > 0 else AUTO
        columns.n_main_text_values = column.n_values
    if key_kind(&column.key) == NOTHING:
        columns.has_plain_strings = sign > 0
