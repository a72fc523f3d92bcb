cdef void viterbi(Search* search) noexcept nogil:
    """The backward pass: give every vertex its cheapest way to the sink, whether or not a class takes it."""
    cdef const Trellis* trellis = &search.paths.trellis
    cdef const Slice* layer
    cdef const float* edges
    cdef float* exits
    cdef float* onward
    cdef float* before
    cdef int depth, tail, head
    cdef Floats best, vertices, never = splat(INFINITY)
    for depth in range(trellis.n_slices):
        layer = &trellis.slices[depth]
        for head in range(0, layer.heads, 16):
            vertices = to_floats(int_add(lane_numbers(), int_splat(head)))
            best = load(search.costs + layer.first_exit + head) if head < layer.exits else never
            store(search.exit_costs[depth] + head, where_less(vertices, splat(layer.exits), best, never))
            store(search.onward_costs[depth] + head, never)
    for depth in range(trellis.n_slices - 1, -1, -1):
        layer = &trellis.slices[depth]
        exits = search.exit_costs[depth]
        onward = search.onward_costs[depth]
        before = search.onward_costs[depth - 1] if depth else &search.cheapest
        vertices = minimum(load(exits), load(onward))
        for tail in range(layer.tails):
            edges = search.costs + layer.first_edge + tail * layer.heads
            best = add(load(edges), vertices)
            for head in range(16, layer.heads, 16):
                best = minimum(best, add(load(edges + head), minimum(load(exits + head), load(onward + head))))
            before[tail] = least(best)


cdef inline Floats excess_of(const float* edges, const float* remaining, float promised) noexcept nogil:
    """What sixteen edges cost over the best. `viterbi` took its minimum over these very sums, so none is negative."""
    return sub(add(load(edges), load(remaining)), splat(promised))
