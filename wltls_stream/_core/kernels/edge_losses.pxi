# Loss-based decoding. For the loss L and the margin f, an edge costs L(f) - L(-f), which is how much more a path loses
# by having the edge than by not having it.

cdef inline Floats edge_cost(Loss loss, Floats f) noexcept nogil:
    cdef Floats zero = splat(0), one = splat(1)
    if loss == SQUARED:
        return mul(f, splat(-4))
    if loss == LOG:
        return negate(f)
    if loss == HAMMING:
        return where_less(f, zero, one, where_less(zero, f, splat(-1), zero))
    cdef Floats on = maximum(zero, sub(one, f)), off = maximum(zero, add(one, f))
    return sub(on, off) if loss == HINGE else sub(mul(on, on), mul(off, off))


cdef void edge_losses(Loss loss, const float* margins, const Paths* paths, float* costs) noexcept nogil:
    """Write each edge's cost, which is infinite if no class uses the edge."""
    cdef const float* blocked = paths.blocked
    cdef int edge, n_edges = paths.graph.n_edges
    if loss == EXPONENTIAL:
        for edge in range(0, n_edges, 16):
            store(costs + edge, add(chunk_exp(load(margins + edge), True), load(blocked + edge)))
    else:
        for edge in range(0, n_edges, 16):
            store(costs + edge, add(edge_cost(loss, load(margins + edge)), load(blocked + edge)))
