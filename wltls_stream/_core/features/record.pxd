# One raw example, as it was read from Python. Its strings and arrays still lie in their Python objects.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..base.keys cimport Key
from .columns cimport ColumnKind


cdef enum ValueType:
    A_STRING
    A_NUMBER
    A_BOOLEAN
    A_DATE
    A_VECTOR  # An array of numbers, which makes a new column a vector column.
    A_SEQUENCE  # A sequence of numbers, which makes a new column a nested one. Both types fit both kinds of column.
    INNER_STRING  # A string inside a list or a dict.
    INNER_NUMBER  # A number inside a list or a dict.

cdef struct Name:  # The name of a column.
    Key key
    uint64_t hash
    ColumnKind declared  # The kind that the `columns` parameter gives it, or AUTO.

cdef struct Text:
    const void* data
    uint32_t length
    uint8_t width  # The bytes in each character: 1, 2 or 4.

cdef struct Numbers:
    const void* data
    uint32_t length
    uint8_t width  # It is 4 for floats, and 8 for doubles.
    uint8_t has_nan

cdef struct Date:  # Each part counts from 1, and is 0 if the value does not have it.
    uint8_t weekday
    uint8_t month
    uint8_t day
    uint8_t hour

cdef union Value:
    Text text
    Numbers numbers
    double number

cdef struct Cell:  # One value. A list or a dict has a cell for each value inside it, and a missing value has none.
    Value value
    uint64_t path  # The hash of the keys and indices that lead to an inner value.
    uint32_t name  # The index of its column in the record's `names`.
    Date date  # This is also set for a string that spells a date.
    uint8_t type  # A ValueType.

cdef struct Record:
    const Cell* cells  # The cells of one column are adjacent.
    Py_ssize_t n
    const Name* names
    bint is_plain  # The input was a string or an array by itself, with no column name.


cdef inline bint has_date(const Cell* cell) noexcept nogil:
    return cell.date.day or cell.date.hour


cdef inline bint has_numbers(const Cell* cell) noexcept nogil:
    return cell.type == A_VECTOR or cell.type == A_SEQUENCE


cdef inline double number_at(const Numbers* numbers, size_t index) noexcept nogil:
    return (<const float*>numbers.data)[index] if numbers.width == 4 else (<const double*>numbers.data)[index]
