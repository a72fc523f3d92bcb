# Candidates from which the kernels select the cheapest, and the scratch memory for that.

from libc.stdint cimport int32_t, int64_t

from .arena cimport Arena, take_with_slack


cdef struct Candidates:
    int32_t* costs  # The bits of floats that are not negative, which sort in the same order as integers.
    int32_t* ids  # An id says which candidate it is. The lower id wins a tie.
    Py_ssize_t n


# Each array has room for all the candidates.
cdef struct Sorter:
    Candidates ordered  # Sorting writes here, and then swaps these arrays with those of the candidates.
    int64_t* packed
    int32_t* tied_ids


cdef inline Candidates take_candidates(Arena* arena, size_t n) noexcept nogil:
    cdef int32_t* costs = <int32_t*>take_with_slack(arena, n, 4)
    return Candidates(costs=costs, ids=<int32_t*>take_with_slack(arena, n, 4), n=0)


cdef inline void lay_out_sorter(Sorter* sorter, Arena* arena, size_t n) noexcept nogil:
    sorter.ordered = take_candidates(arena, n)
    sorter.packed = <int64_t*>take_with_slack(arena, n, 8)
    sorter.tied_ids = <int32_t*>sorter.packed  # Ties are settled before the sorting starts.
