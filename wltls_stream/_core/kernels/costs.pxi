# An edge's cost is L(f) - L(-f): what a path pays for having the edge, over not having it.

cdef inline Floats edge_cost(Loss loss, Floats f) noexcept nogil:
    cdef Floats zero = splat(0), one = splat(1)
    if loss == SQUARED:
        return mul(f, splat(-4))
    if loss == LOG:
        return sub(zero, f)
    if loss == HAMMING:
        return where_less(f, zero, one, where_less(zero, f, splat(-1), zero))
    cdef Floats on = maximum(zero, sub(one, f)), off = maximum(zero, add(one, f))
    return sub(on, off) if loss == HINGE else sub(mul(on, on), mul(off, off))


cdef void edge_costs(Loss loss, const float* margins, const Paths* paths, float* costs) noexcept nogil:
    cdef const float* blocked = paths.blocked
    cdef int edge, n_edges = paths.trellis.n_edges
    if loss == EXPONENTIAL:
        for edge in range(0, n_edges, 16):
            store(costs + edge, add(lanes_exp(load(margins + edge), True), load(blocked + edge)))
    else:
        for edge in range(0, n_edges, 16):
            store(costs + edge, add(edge_cost(loss, load(margins + edge)), load(blocked + edge)))
