from ..base.maths cimport random_below
from ..graph.paths cimport is_taken
from ..graph.trellis cimport Slice, Trellis, path_bound, path_exists, path_of_rank
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport BALANCED, RANDOM
from ..state.work cimport Assigning

cdef const Kernels* kernels = chosen_kernels()


cdef inline void price_layer(const Model* model, const float* margins, float* costs, int first, int n) noexcept nogil:
    """An edge is attractive if it likes the example and has less than its share of the classes."""
    cdef float crowding = n / (model.classes.n + 1.0 + n) if model.settings.assignment == BALANCED else 0
    cdef const int32_t* loads = model.paths.loads
    cdef int edge
    for edge in range(first, first + n):
        costs[edge] = loads[edge] * crowding - margins[edge]


cdef int32_t choose_free_path(const Model* model, Work* work, uint64_t* random_state) noexcept nogil:
    """There must be a free path."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Assigning* assigning = &work.learning.assigning
    cdef const Slice* layer
    cdef int i
    cdef int32_t path
    if model.settings.assignment == RANDOM:
        for _ in range(256):
            path = random_below(random_state, path_bound(trellis))
            if path_exists(trellis, path) and not is_taken(&model.paths, path):
                return path
        for i in range(trellis.n_edges):  # Few paths are left, so search for one under random costs.
            assigning.costs[i] = random_below(random_state, 1 << 16)
    else:
        for i in range(trellis.n_slices):
            layer = &trellis.slices[i]
            price_layer(model, work.decoding.margins, assigning.costs, layer.first_edge, layer.tails * layer.heads)
            price_layer(model, work.decoding.margins, assigning.costs, layer.first_exit, layer.exits)
    assigning.search.paths = &model.paths
    assigning.search.costs = assigning.costs
    kernels.viterbi(&assigning.search)
    kernels.find_cheapest(&assigning.search, 1, True)
    return path_of_rank(trellis, assigning.search.found.ranks[0])
