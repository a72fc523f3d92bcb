# Viterbi's backward pass over the graph, whose costs are the lower bounds of the search for the cheapest paths.

cdef void viterbi(Search* search) noexcept nogil:
    """Give every vertex the cost of its cheapest way to the sink, whether or not a class takes that way."""
    cdef const Graph* graph = &search.paths.graph
    cdef const Slice* layer
    cdef const float* edges
    cdef float* exits
    cdef float* onward
    cdef float* tail_costs
    cdef Floats best, vertices, to_sink, infinity = splat(INFINITY)
    for depth in range(graph.n_slices):
        layer = &graph.slices[depth]
        for head in range(0, layer.heads, 16):
            vertices = to_floats(int_add(lane_numbers(), int_splat(head)))
            best = load(search.costs + layer.first_exit + head) if head < layer.exits else infinity
            store(search.exit_costs[depth] + head, where_less(vertices, splat(layer.exits), best, infinity))
            store(search.onward_costs[depth] + head, infinity)
    for depth in range(graph.n_slices - 1, -1, -1):
        layer = &graph.slices[depth]
        exits = search.exit_costs[depth]
        onward = search.onward_costs[depth]
        tail_costs = search.onward_costs[depth - 1] if depth else &search.cheapest
        to_sink = minimum(load(exits), load(onward))
        for tail in range(layer.tails):
            edges = search.costs + layer.first_edge + tail * layer.heads
            best = add(load(edges), to_sink)
            for head in range(16, layer.heads, 16):
                best = minimum(best, add(load(edges + head), minimum(load(exits + head), load(onward + head))))
            tail_costs[tail] = least(best)


cdef inline Floats excess_costs(const float* edges, const float* remaining, float best_cost) noexcept nogil:
    """Return what sixteen edges cost beyond the best. `viterbi` minimised these same sums, so none is negative."""
    return sub(add(load(edges), load(remaining)), splat(best_cost))
