# The layered graph. Edge numbers are append-only, so a new slice moves nothing that was learned.

from libc.stdint cimport int32_t, int64_t

from ..base.platform cimport lowest_bit


cdef enum:
    MAX_EDGES = 65535
    MAX_SLICES = 26
    MAX_PREFIXES = 1 << 25  # In the last slice. With the slice in its low bits, a rank still fits in 31.

cdef enum:  # Where the edges of the usual trellis's slices start.
    SECOND_EDGES = 16
    THIRD_EDGES = 272

# A prefix is a way from the source to a vertex of this slice, numbered by its vertices as digits.
cdef struct Slice:
    int tails  # Vertices of the slice before; 1 for the source.
    int heads  # Vertices of this slice.
    int exits  # The first `exits` vertices have an edge to the sink.
    int first_edge  # The edge from tail u to head v is first_edge + u * heads + v.
    int first_exit
    int32_t prefixes
    int32_t first_path  # The path that leaves for the sink after prefix p is first_path + p.
    int32_t stride  # prefix * stride + slice is a rank: the place in dictionary order, which breaks ties.

cdef struct Trellis:
    int width
    bint is_usual  # It grows, and has the width 16.
    int n_slices
    int n_edges
    int slice_mask  # Takes the slice out of a rank.
    int64_t n_paths
    Slice slices[MAX_SLICES]

cdef bint trellis_growing(Trellis* trellis, int width) noexcept nogil
cdef bint trellis_exact(Trellis* trellis, int width, int64_t n_paths) noexcept nogil
cdef bint trellis_grow(Trellis* trellis) noexcept nogil


cdef inline int32_t quotient(int32_t a, int32_t b) noexcept nogil:
    """a // b, without the division for the usual widths, which are powers of two."""
    return a >> lowest_bit(b) if b & (b - 1) == 0 else a // b


cdef inline int32_t remainder(int32_t a, int32_t b) noexcept nogil:
    return a & (b - 1) if b & (b - 1) == 0 else a % b


cdef inline int slice_of(const Trellis* trellis, int32_t path) noexcept nogil:
    cdef int depth = trellis.n_slices - 1
    while path < trellis.slices[depth].first_path:
        depth -= 1
    return depth


cdef inline int32_t path_of_rank(const Trellis* trellis, int32_t rank) noexcept nogil:
    cdef const Slice* last = &trellis.slices[rank & trellis.slice_mask]
    return last.first_path + quotient(rank, last.stride)


cdef inline bint path_exists(const Trellis* trellis, int64_t path) noexcept nogil:
    if path < 0 or path >= path_bound(trellis):
        return False
    cdef const Slice* last = &trellis.slices[slice_of(trellis, path)]
    return (path - last.first_path) % last.heads < last.exits


cdef inline int32_t path_bound(const Trellis* trellis) noexcept nogil:
    return trellis.slices[trellis.n_slices - 1].first_path + trellis.slices[trellis.n_slices - 1].prefixes


cdef inline bint is_first_size(const Trellis* trellis) noexcept nogil:
    """Whether it is the usual trellis and has not grown. Loops over the listed classes then go by constants."""
    return trellis.is_usual and trellis.n_slices == 3


cdef inline void first_size_edges(int32_t path, int32_t* edges) noexcept nogil:
    cdef int32_t prefix = path - THIRD_EDGES  # There are as many shorter prefixes as earlier edges.
    edges[0], edges[1] = prefix >> 8, SECOND_EDGES + (prefix >> 4)
    edges[2], edges[3] = THIRD_EDGES + (prefix & 255), THIRD_EDGES + 256 + (prefix & 15)


cdef inline int path_edges(const Trellis* trellis, int32_t path, int32_t* edges) noexcept nogil:
    """Write the path's edges, from the source to the sink, and return how many there are."""
    cdef int depth, last = slice_of(trellis, path)
    cdef const Slice* layer = &trellis.slices[last]
    cdef int32_t prefix = path - layer.first_path
    if trellis.is_usual:
        edges[last + 1] = layer.first_exit + (prefix & 15)
        for depth in range(last, 2, -1):
            edges[depth] = trellis.slices[depth].first_edge + (prefix & 255)
            prefix >>= 4
        edges[0], edges[1], edges[2] = prefix >> 8, SECOND_EDGES + (prefix >> 4), THIRD_EDGES + (prefix & 255)
        return last + 2
    edges[last + 1] = layer.first_exit + remainder(prefix, layer.heads)
    for depth in range(last, -1, -1):
        layer = &trellis.slices[depth]
        edges[depth] = layer.first_edge + remainder(prefix, layer.tails * layer.heads)
        prefix = quotient(prefix, layer.heads)
    return last + 2
