# Choosing the path of a new class.

cdef enum:
    MAX_RANDOM_TRIES = 256


cdef inline void set_layer_costs(const Trellis* trellis, TrellisWorkspace* work, int first, int n) noexcept nogil:
    """Price the n edges from `first` on, of which a path uses one: low for a high margin, and high for a high load."""
    cdef float crowding = n / (trellis.paths.n_taken + 1.0 + n) if trellis.assignment == BALANCED else 0
    cdef const int32_t* loads = trellis.paths.loads
    cdef const float* margins = work.decoding.margins
    cdef float* costs = work.free_path_costs
    for edge in range(first, first + n):
        costs[edge] = loads[edge] * crowding - margins[edge]


cdef int32_t choose_free_path(const Trellis* trellis, TrellisWorkspace* work, uint64_t* random_state) noexcept nogil:
    """Return the free path that suits the example, so that similar classes come to share edges. There must be one."""
    cdef const Graph* graph = &trellis.paths.graph
    cdef Search* search = &work.free_path_search
    cdef const Slice* layer
    cdef int32_t path
    if trellis.assignment == RANDOM:
        for _ in range(MAX_RANDOM_TRIES):
            path = random_below(random_state, path_bound(graph))
            if path_exists(graph, path) and not is_taken(&trellis.paths, path):
                return path
        # Few paths are left, so a search under random costs is the faster way to find one.
        for i in range(graph.n_edges):
            work.free_path_costs[i] = random_below(random_state, 1 << 16)
    else:
        for i in range(graph.n_slices):
            layer = &graph.slices[i]
            set_layer_costs(trellis, work, layer.first_edge, layer.tails * layer.heads)
            set_layer_costs(trellis, work, layer.first_exit, layer.exits)
    search.paths, search.costs = &trellis.paths, work.free_path_costs
    kernels.viterbi(search)
    kernels.find_cheapest(search, 1, True)
    return path_of_rank(graph, search.found.ids[0])
