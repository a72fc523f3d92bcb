# What the model knows about each column of its raw input.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD, capacity_for
from .keys cimport TUPLE, Key, key_hash, key_kind, key_length
from .table cimport Table, key_cost, record_at, table_find


cdef enum Kind:  # In the order of `cells.KINDS`, and part of the file format.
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

cdef enum Standing:  # Part of the file format.
    NO_TEXT
    MAIN_TEXT  # It has the features of a plain string, which stands for it while there is no other.
    OTHER_TEXT

cdef enum:
    MOST_SAMPLED = 63

cdef struct Column:  # A record of a table.
    Key key
    uint64_t values
    uint64_t last_seen
    double credit  # How many more codes that it has never seen the column may bring in.
    double* sample  # Of a number column's values, in order.
    uint32_t n_sampled
    uint8_t kind
    uint8_t standing
    uint16_t length  # How many axes of the space it has. A column that has any is placed, and is never dropped.
    uint32_t axis  # The first of them.
    float presence  # Of a number column that is not placed. It rises while most records have the column.

cdef struct Columns:
    Table table
    size_t bytes  # Of those that are not placed.
    Kind main_kind  # AUTO while no column with a name is the main one.
    size_t n_other_texts
    size_t n_placed
    size_t placed_bytes
    size_t n_vectors
    size_t vector_axes
    Key vector_name  # Of the vector column, where there is just one.


cdef inline Column* column_at(const Columns* columns, size_t number) noexcept nogil:
    return <Column*>record_at(&columns.table, number)


cdef inline Column* find_column(const Columns* columns, const Key* key, uint64_t hashed) noexcept nogil:
    return <Column*>table_find(&columns.table, key, hashed) if columns.table.n else NULL


cdef inline Column* only_vector(const Columns* columns) noexcept nogil:
    if columns.n_vectors != 1:
        return NULL
    return find_column(columns, &columns.vector_name, key_hash(&columns.vector_name))


cdef inline bint names_plain_arrays(const Key* key) noexcept nogil:
    """Their column's name is the empty tuple."""
    return key_kind(key) == TUPLE and key_length(key) == 0


cdef inline size_t placed_size(const Key* key, Kind kind) noexcept nogil:
    """The most that such a column will ever take."""
    return key_cost(key) + (8 * capacity_for(MOST_SAMPLED) + BLOCK_OVERHEAD if kind == NUMBER else 0)


cdef inline size_t column_bytes(const Column* column) noexcept nogil:
    return key_cost(&column.key) + (8 * capacity_for(column.n_sampled) + BLOCK_OVERHEAD if column.n_sampled else 0)


cdef inline void count_column(Columns* columns, const Column* column) noexcept nogil:
    if column.length:
        columns.n_placed += 1
        columns.placed_bytes += placed_size(&column.key, <Kind>column.kind)
    else:
        columns.bytes += column_bytes(column)
    if column.kind == VECTOR:
        columns.n_vectors += 1
        columns.vector_axes += column.length
        columns.vector_name = column.key
    columns.n_other_texts += column.standing == OTHER_TEXT
    if column.standing == MAIN_TEXT:
        columns.main_kind = <Kind>column.kind


cdef inline void discount_column(Columns* columns, const Column* column) noexcept nogil:
    if column.length:
        columns.n_placed -= 1
        columns.placed_bytes -= placed_size(&column.key, <Kind>column.kind)
    else:
        columns.bytes -= column_bytes(column)
    if column.kind == VECTOR:
        columns.n_vectors -= 1
        columns.vector_axes -= column.length
    columns.n_other_texts -= column.standing == OTHER_TEXT
    if column.standing == MAIN_TEXT:
        columns.main_kind = AUTO
