# The features of a number, from a sample of its column's values.

from ..store.columns cimport Column
from .tally cimport Tally


cdef void count_number(Tally* tally, const Column* column, double number, bint is_one_of_many) noexcept nogil
cdef void sample_number(Column* column, double number, double memory) noexcept nogil
