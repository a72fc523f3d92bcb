# Building the graph, one slice at a time.

cdef bint add_slice(Graph* graph, int64_t heads, int64_t exits) noexcept nogil:
    """Append a slice of `heads` vertices. If that would pass a limit, return False and change nothing."""
    cdef int depth = graph.n_slices
    cdef int64_t tails = graph.slices[depth - 1].heads if depth else 1
    cdef int64_t prefixes = heads * (graph.slices[depth - 1].prefixes if depth else 1)
    if depth == MAX_SLICES or prefixes > MAX_PREFIXES or graph.n_edges + tails * heads + exits > MAX_EDGES:
        return False
    graph.slices[depth] = Slice(
        tails=tails, heads=heads, exits=exits, first_edge=graph.n_edges, first_exit=graph.n_edges + tails * heads,
        prefixes=prefixes, first_path=path_bound(graph) if depth else 0, stride=0,
    )
    graph.n_slices += 1
    graph.n_edges += tails * heads + exits
    graph.n_paths += prefixes // heads * exits
    while graph.depth_mask < depth:
        graph.depth_mask = 2 * graph.depth_mask + 1
    for depth in range(graph.n_slices):
        graph.slices[depth].stride = prefixes // graph.slices[depth].prefixes * (graph.depth_mask + 1)
    return True


cdef bint graph_grow(Graph* graph) noexcept nogil:
    """Add a slice whose vertices all have an exit. The old paths keep theirs, so nothing that was learned moves."""
    return add_slice(graph, graph.width, graph.width)


cdef bint graph_init(Graph* graph, int width, int64_t paper_classes) noexcept nogil:
    """Make a graph that can grow, or the paper's graph of exactly so many paths. Return False past a limit."""
    memset(graph, 0, sizeof(Graph))
    if paper_classes == 0:
        graph.width, graph.has_default_width = width, width == 16
        # It starts with three slices, because shorter paths learn worse.
        return add_slice(graph, width, 0) and add_slice(graph, width, 0) and graph_grow(graph)
    # Each digit of the number of paths, in base `width`, is one slice's number of exits.
    cdef int64_t n_paths = paper_classes
    graph.width = width = min(width, n_paths)
    while n_paths >= width:
        if not add_slice(graph, width, n_paths % width):
            return False
        n_paths //= width
    return add_slice(graph, n_paths, n_paths)
