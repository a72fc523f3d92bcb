# The one way from raw input to an example. It only reads the model; learn/columns.pyx changes the columns.

from libc.stdint cimport uint64_t

from ..store.columns cimport Column, Columns, Kind, Standing
from ..store.example cimport Example
from ..store.keys cimport Key
from ..store.table cimport Table
from .folding cimport Folded
from .kinds cimport Misfit
from .record cimport Record
from .tally cimport Tally


cdef enum Outcome:
    FEATURISED
    MISFIT
    OUT_OF_MEMORY

cdef struct Use:  # One column of the record.
    Py_ssize_t first  # Its cells.
    Py_ssize_t end
    Column* column  # NULL if it is new.
    Kind kind
    Standing standing
    uint64_t hash  # Of its name.
    double credit
    Py_ssize_t new_codes
    double returned  # The fewest examples of a code that came again; 0 for none.
    double word_returned  # The same for a code's words that have digits.
    Key key  # What a new column takes over when the example is committed.
    double* sample
    bint is_placing  # It is to get axes in the space.

cdef struct Featuriser:
    Record record
    Use* uses
    size_t uses_capacity
    Py_ssize_t n_uses
    Py_ssize_t n_placed  # Of the uses.
    bint has_vector_column
    Misfit misfit
    Folded folded
    Tally tally

cdef Outcome featurise(
    Featuriser* work, const Columns* columns, const Table* features, Kind string_kind, bint trusts_space,
    Example* example,
) noexcept nogil
cdef void featuriser_free(Featuriser* work) noexcept nogil
