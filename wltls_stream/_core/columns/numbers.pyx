from libc.math cimport copysign, fabs, floor, frexp, ldexp
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memmove

from ..base.maths cimport log_one_plus, mix
from ..store.columns cimport MOST_SAMPLED
from .tally cimport BIN, PLACE, count
from .words cimport hash_on

cdef double PLACE_MASS = 2  # The bins have 1 between them, and are rarer.


cdef inline double half_spread(const Column* column) noexcept nogil:
    return inner_half_spread(column) or column.sample[column.n_sampled - 1] / 8 - column.sample[0] / 8


cdef void count_number(Tally* tally, const Column* column, double number, bint is_one_of_many) noexcept nogil:
    """A bin is a fixed stretch of the number line, so it keeps its meaning. The scale only chooses how wide."""
    cdef double distance = 0, spread = 0, place, index
    cdef int level, middle, reach = 0 if is_one_of_many else 1
    cdef uint64_t bits
    if column and column.n_sampled:
        distance, spread = number / 2 - column.sample[column.n_sampled // 2] / 2, half_spread(column)
    if distance:
        place = log_one_plus(min(fabs(distance) / (spread or fabs(distance)), 8.0))
        count(tally, PLACE, 0, copysign(PLACE_MASS * place * place + 1e-30, distance))
    frexp(max(spread, fabs(distance)) or fabs(number) / 2, &middle)
    middle = max(middle - 1, -1000)  # Between a quarter and a half of a standard deviation, and wider in the tails.
    for level in range(middle - reach, middle + reach + 1):
        index = floor(ldexp(number, -level)) + 0.0  # No negative zero.
        memcpy(&bits, &index, 8)
        if tally.is_naming:
            tally.origin.low, tally.origin.high = ldexp(index, level), ldexp(index + 1, level)
        count(tally, BIN, hash_on(mix(bits), level + 2000), 1.0 / (2 * reach + 1))


cdef void sample_number(Column* column, double number, double memory) noexcept nogil:
    """Keep an even sample of about the last `memory` values. There must be room, unless the sample is full."""
    cdef double* sample = column.sample
    cdef uint64_t place, n = column.n_sampled
    if n == MOST_SAMPLED:
        place = mix(column.values) % <uint64_t>max(<double>n, min(<double>column.values, memory))
        if place >= n:
            return
        n -= 1
        memmove(sample + place, sample + place + 1, 8 * (n - place))
    column.n_sampled = n + 1
    while n and sample[n - 1] > number:
        sample[n] = sample[n - 1]
        n -= 1
    sample[n] = number
