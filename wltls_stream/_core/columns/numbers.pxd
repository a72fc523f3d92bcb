# The features of a number, from a sample of its column's values.

from ..store.columns cimport Column
from .tally cimport Tally


cdef void count_number(Tally* tally, const Column* column, double number, bint is_one_of_many) noexcept nogil
cdef void sample_number(Column* column, double number, double memory) noexcept nogil


cdef inline double inner_half_spread(const Column* column) noexcept nogil:
    """About half a standard deviation, by quantiles, which outliers do not move. Halves cannot overflow."""
    return column.sample[column.n_sampled - 1 - column.n_sampled // 6] / 4 - column.sample[column.n_sampled // 6] / 4
