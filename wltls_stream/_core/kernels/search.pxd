# The working memory of a search for the k cheapest paths. The search itself is search.pxi.

from libc.stdint cimport int32_t, int64_t

from ..graph.paths cimport Paths
from ..graph.trellis cimport MAX_SLICES
from .selection cimport Candidates, Sorter


# The candidates are prefixes or whole paths, and a cost is the excess over the cheapest way through the trellis.
cdef struct Search:
    const Paths* paths
    const float* costs  # For each edge.
    float* exit_costs[MAX_SLICES]  # For each vertex: its edge to the sink.
    float* onward_costs[MAX_SLICES]  # For each vertex: its cheapest way to the sink through the next slice.
    float cheapest

    bint wants_free
    Py_ssize_t k
    Candidates frontiers[MAX_SLICES]
    Candidates batch
    Candidates found  # The answer, in order.
    Sorter sorter
    int32_t limit_cost  # Nothing after this cost and rank can be among the k cheapest.
    int32_t limit_rank
    int64_t expansions


cdef inline Py_ssize_t beam_for(Py_ssize_t k) noexcept nogil:
    """How many of a frontier's cheapest prefixes to expand at a time."""
    return k + k // 2 + 3


cdef inline Py_ssize_t batch_limit(Py_ssize_t k) noexcept nogil:
    """A batch ends with the vector that brings it to this size."""
    return 2 * beam_for(k) + 16
