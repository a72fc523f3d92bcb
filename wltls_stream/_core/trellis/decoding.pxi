# From scaled values to the edges' margins, to their costs, and to a ranking of the classes.

cdef void find_margins(const Trellis* trellis, Decoding* decoding, int n_edges) noexcept nogil:
    """Write the margins of `n_edges` edges, which may include a slice that the example's class is about to add."""
    cdef float offset = 0 if trellis.is_paper else tuning.MARGIN_OFFSET
    kernels.compute_margins(&decoding.inputs, offset, n_edges, decoding.margins)


cdef bint find_costs(const Trellis* trellis, Decoding* decoding, Loss loss, const CustomLoss* custom) noexcept nogil:
    """Turn the margins into costs, and run Viterbi's pass for a search. Return False if a custom loss raised."""
    cdef const Paths* paths = &trellis.paths
    decoding.n_ranked = 0
    if paths.n_taken == 0:
        return True
    if loss != CUSTOM:
        kernels.edge_losses(loss, decoding.margins, paths, decoding.costs)
    elif custom.edge_losses(custom.context, decoding.margins, decoding.costs, paths.graph.n_edges):
        for edge in range(paths.graph.n_edges):
            decoding.costs[edge] += paths.blocked[edge]
    else:
        return False
    decoding.search.paths, decoding.search.costs = paths, decoding.costs
    kernels.viterbi(&decoding.search)
    return True


cdef void rank_classes(const Trellis* trellis, Decoding* decoding, const Context* context, Py_ssize_t k) noexcept nogil:
    """Put at least the k cheapest classes, or all that there are, into `decoding.classes`."""
    cdef const Graph* graph = &trellis.paths.graph
    cdef int32_t rank, depth, prefix
    k = min(k, trellis.paths.n_taken)
    if k <= decoding.n_ranked:
        return
    kernels.find_cheapest(&decoding.search, k, False)
    decoding.n_ranked = decoding.search.found.n
    for i in range(decoding.n_ranked):
        rank = decoding.search.found.ids[i]
        depth = rank & graph.depth_mask
        prefix = quotient(rank, graph.slices[depth].stride)
        decoding.classes[i] = trellis.paths.class_ids[depth][prefix]
        decoding.paths[i] = graph.slices[depth].first_path + prefix
        prefetch(context.classes.records + decoding.classes[i])


cdef double path_cost(const Trellis* trellis, const Decoding* decoding, int32_t path) noexcept nogil:
    cdef int32_t edges[MAX_SLICES + 1]
    cdef double cost = 0
    for i in range(path_edges(&trellis.paths.graph, path, edges)):
        cost += decoding.costs[edges[i]]
    return cost


cdef inline float mean_margin(const Graph* graph, int32_t path, const float* margins) noexcept nogil:
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int32_t four[4]  # The compiler keeps an array of its own in registers.
    cdef float total = 0
    cdef int i, n_edges
    if is_default_graph(graph):
        default_path_edges(path, four)
        for i in range(4):
            total += margins[four[i]]
        return total / 4
    n_edges = path_edges(graph, path, edges)
    for i in range(n_edges):
        total += margins[edges[i]]
    return total / n_edges


cdef void mean_margins(
    const Trellis* trellis, const Decoding* decoding, const Context* context, const int32_t* classes, Py_ssize_t n,
    float* means,
) noexcept nogil:
    """Write the mean margin along each class's path."""
    for i in range(n):
        means[i] = mean_margin(&trellis.paths.graph, context.classes.records[classes[i]].path, decoding.margins)
