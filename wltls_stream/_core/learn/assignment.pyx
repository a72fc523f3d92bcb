from ..base.maths cimport random_below
from ..state.model cimport BALANCED, RANDOM
from ..graph.paths cimport is_taken
from ..kernels.table cimport Kernels, chosen_kernels
from ..graph.trellis cimport Slice, Trellis, path_bound, path_exists, path_of_rank

cdef const Kernels* kernels = chosen_kernels()


cdef inline void price_layer(const Model* model, Work* work, int first, int n) noexcept nogil:
    """An edge is attractive if it likes the example and has less than its share of the classes."""
    cdef float crowding = n / (model.classes.n + 1.0 + n) if model.settings.assignment == BALANCED else 0
    cdef const int32_t* loads = model.paths.loads
    cdef const float* margins = work.margins
    cdef float* costs = work.assignment_costs
    cdef int edge
    for edge in range(first, first + n):
        costs[edge] = loads[edge] * crowding - margins[edge]


cdef int32_t choose_free_path(const Model* model, Work* work, uint64_t* random_state) noexcept nogil:
    """There must be a free path. The search's earlier results are lost, but not `work.ranking`."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef const Slice* layer
    cdef int i
    cdef int32_t path
    if model.settings.assignment == RANDOM:
        for _ in range(256):
            path = random_below(random_state, path_bound(trellis))
            if path_exists(trellis, path) and not is_taken(&model.paths, path):
                return path
        for i in range(trellis.n_edges):  # Few paths are left, so search for one under random costs.
            work.assignment_costs[i] = random_below(random_state, 1 << 16)
    else:
        for i in range(trellis.n_slices):
            layer = &trellis.slices[i]
            price_layer(model, work, layer.first_edge, layer.tails * layer.heads)
            price_layer(model, work, layer.first_exit, layer.exits)
    work.search.costs = work.assignment_costs
    kernels.viterbi(&work.search)
    kernels.find_cheapest(&work.search, 1, True)
    return path_of_rank(trellis, work.search.found.ranks[0])
