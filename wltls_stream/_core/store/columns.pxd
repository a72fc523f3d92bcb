# What the model knows about each column of its raw input.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD, capacity_for
from .keys cimport Key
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

cdef struct Columns:
    Table table
    size_t bytes
    Kind main_kind  # AUTO while no column with a name is the main one.
    size_t n_other_texts


cdef inline Column* column_at(const Columns* columns, size_t number) noexcept nogil:
    return <Column*>record_at(&columns.table, number)


cdef inline Column* find_column(const Columns* columns, const Key* key, uint64_t hashed) noexcept nogil:
    return <Column*>table_find(&columns.table, key, hashed) if columns.table.n else NULL


cdef inline size_t column_bytes(const Column* column) noexcept nogil:
    return key_cost(&column.key) + (8 * capacity_for(column.n_sampled) + BLOCK_OVERHEAD if column.n_sampled else 0)


cdef inline void count_column(Columns* columns, const Column* column) noexcept nogil:
    columns.bytes += column_bytes(column)
    columns.n_other_texts += column.standing == OTHER_TEXT
    if column.standing == MAIN_TEXT:
        columns.main_kind = <Kind>column.kind


cdef inline void discount_column(Columns* columns, const Column* column) noexcept nogil:
    columns.bytes -= column_bytes(column)
    columns.n_other_texts -= column.standing == OTHER_TEXT
    if column.standing == MAIN_TEXT:
        columns.main_kind = AUTO
