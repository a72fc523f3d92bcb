# One raw example, as it was read from Python. Its strings and arrays still lie in their Python objects.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..store.columns cimport Kind
from ..store.keys cimport Key


cdef enum Type:  # Of a value.
    A_STRING
    A_NUMBER
    A_BOOLEAN
    A_DATE
    A_VECTOR  # These two are all numbers, and fit a nested column too. Only the first starts a vector column.
    A_SEQUENCE
    INNER_STRING  # These two lie in a list or a dict.
    INNER_NUMBER

cdef struct Name:
    Key key
    uint64_t hash
    Kind declared  # By the `columns` parameter.

cdef struct Text:
    const void* data
    uint32_t length
    uint8_t width  # Bytes a character.

cdef struct Numbers:
    const void* data
    uint32_t length
    uint8_t width  # 4 for floats, and 8 for doubles.
    uint8_t has_gap  # One is NaN.

cdef struct Date:  # Each part counts from 1, with 0 where there is none.
    uint8_t weekday
    uint8_t month
    uint8_t day
    uint8_t hour

cdef union Value:
    Text text
    Numbers numbers
    double number

cdef struct Cell:
    Value value
    uint64_t path  # The hash of the keys and places that lead to an inner value.
    uint32_t name  # Its column's place among the names.
    Date date  # A string that spells a date has one too.
    uint8_t type

cdef struct Record:
    const Cell* cells  # Those of one column lie together. Missing values have none.
    Py_ssize_t n
    const Name* names
    bint is_plain  # It was a string or an array, and not a record.


cdef inline bint has_date(const Cell* cell) noexcept nogil:
    return cell.date.day or cell.date.hour


cdef inline bint has_numbers(const Cell* cell) noexcept nogil:
    return cell.type == A_VECTOR or cell.type == A_SEQUENCE


cdef inline double number_at(const Numbers* numbers, size_t place) noexcept nogil:
    return (<const float*>numbers.data)[place] if numbers.width == 4 else (<const double*>numbers.data)[place]
