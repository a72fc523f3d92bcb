# The working memory of a search for the k cheapest paths.

from libc.stdint cimport int32_t, int64_t

from ..base.selection cimport Candidates, Sorter
from .graph cimport MAX_SLICES
from .paths cimport Paths


# A candidate is a prefix or a whole path. Its id is its rank, and its cost is the excess of its best completion over
# the cheapest way through the graph.
cdef struct Search:
    # The caller gives these two.
    const Paths* paths
    const float* costs  # For each edge.

    # `viterbi` writes these three.
    float* exit_costs[MAX_SLICES]  # For each vertex, the cost of its edge to the sink.
    float* onward_costs[MAX_SLICES]  # For each vertex, its cheapest way to the sink through the next slice.
    float cheapest

    bint wants_free  # It looks for paths that no class has, and not for taken ones.
    Py_ssize_t k
    Candidates frontiers[MAX_SLICES]  # For each slice, the prefixes that wait to be expanded.
    Candidates batch  # The prefixes that are being expanded.
    Candidates found  # The answer, in order.
    Sorter sorter
    int32_t limit_cost  # Nothing after this cost and rank can be among the k cheapest.
    int32_t limit_rank
    int64_t expansions  # Tests use this count to check that the search prunes.


cdef inline Py_ssize_t beam_for(Py_ssize_t k) noexcept nogil:
    """Return how many of a frontier's cheapest prefixes to expand at a time."""
    return k + k // 2 + 3


cdef inline Py_ssize_t batch_limit(Py_ssize_t k) noexcept nogil:
    """Return the size at which a batch is full. The chunk that reaches it may go beyond."""
    return 2 * beam_for(k) + 16
