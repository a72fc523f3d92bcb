# Candidates to choose among, and the scratch memory of choosing. The kernels are selection.pxi.

from libc.stdint cimport int32_t, int64_t


# A cost is never negative, so its bits are kept as an integer, which sorts the same way. A rank names the
# candidate, and breaks ties.
cdef struct Candidates:
    int32_t* costs
    int32_t* ranks
    Py_ssize_t n

cdef struct Sorter:  # Each part has room for all the candidates.
    Candidates ordered  # It trades arrays with the candidates.
    int64_t* packed
    int32_t* tied_ranks
