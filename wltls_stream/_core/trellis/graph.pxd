# The layered graph. A path goes from the source through one vertex of each slice, until it takes an exit to the sink.
# Edges and paths are numbered slice by slice, so a new slice renumbers nothing that was learned.

from libc.stdint cimport int32_t, int64_t

from ..base.platform cimport lowest_bit


cdef enum:
    MAX_EDGES = 65535
    MAX_SLICES = 26
    MAX_PREFIXES = 1 << 25  # In the last slice. With the slice's depth in its low bits, a rank still fits in 31 bits.


cdef enum:  # The first edges of the second and the third slice, in a graph of the default width.
    SECOND_EDGES = 16
    THIRD_EDGES = 272


# A prefix is a way from the source to a vertex of this slice. Its number has its vertices as digits.
cdef struct Slice:
    int tails  # The vertices of the slice before, or 1 for the source.
    int heads  # The vertices of this slice.
    int exits  # The first `exits` vertices have an edge to the sink.
    int first_edge  # The edge from tail u to head v is first_edge + u * heads + v.
    int first_exit
    int32_t prefixes
    int32_t first_path  # The path that leaves for the sink after prefix p is first_path + p.
    int32_t stride  # prefix * stride + depth is a prefix's rank, its place in the dictionary order that breaks ties.


cdef struct Graph:
    int width
    bint has_default_width  # It also grows, which the paper's graph does not. Its vertices are hexadecimal digits.
    int n_slices
    int n_edges
    int depth_mask  # It takes the depth out of a rank.
    int64_t n_paths
    Slice slices[MAX_SLICES]


cdef inline int32_t quotient(int32_t a, int32_t b) noexcept nogil:
    """Return a // b, without a division for the usual widths, which are powers of two."""
    return a >> lowest_bit(b) if b & (b - 1) == 0 else a // b


cdef inline int32_t remainder(int32_t a, int32_t b) noexcept nogil:
    return a & (b - 1) if b & (b - 1) == 0 else a % b


cdef inline int exit_depth(const Graph* graph, int32_t path) noexcept nogil:
    """Return the slice from which the path leaves for the sink."""
    cdef int depth = graph.n_slices - 1
    while path < graph.slices[depth].first_path:
        depth -= 1
    return depth


cdef inline int32_t path_of_rank(const Graph* graph, int32_t rank) noexcept nogil:
    cdef const Slice* last = &graph.slices[rank & graph.depth_mask]
    return last.first_path + quotient(rank, last.stride)


cdef inline int32_t path_bound(const Graph* graph) noexcept nogil:
    """Return a number that is higher than every path's. Prefixes with no exit leave gaps below it."""
    return graph.slices[graph.n_slices - 1].first_path + graph.slices[graph.n_slices - 1].prefixes


cdef inline bint path_exists(const Graph* graph, int64_t path) noexcept nogil:
    if path < 0 or path >= path_bound(graph):
        return False
    cdef const Slice* last = &graph.slices[exit_depth(graph, path)]
    return (path - last.first_path) % last.heads < last.exits


cdef inline bint is_default_graph(const Graph* graph) noexcept nogil:
    """Return whether the graph has the default width and has not grown, so that hot loops can use constants."""
    return graph.has_default_width and graph.n_slices == 3


cdef inline void default_path_edges(int32_t path, int32_t* edges) noexcept nogil:
    """Write the four edges of a path of the default graph. It is a faster `path_edges`."""
    cdef int32_t prefix = path - THIRD_EDGES  # There are as many shorter prefixes as earlier edges.
    edges[0], edges[1] = prefix >> 8, SECOND_EDGES + (prefix >> 4)
    edges[2], edges[3] = THIRD_EDGES + (prefix & 255), THIRD_EDGES + 256 + (prefix & 15)


cdef inline int path_edges(const Graph* graph, int32_t path, int32_t* edges) noexcept nogil:
    """Write the path's edges, from the source to the sink, and return how many there are."""
    cdef int depth, last = exit_depth(graph, path)
    cdef const Slice* layer = &graph.slices[last]
    cdef int32_t prefix = path - layer.first_path
    if graph.has_default_width:
        edges[last + 1] = layer.first_exit + (prefix & 15)
        for depth in range(last, 2, -1):
            edges[depth] = graph.slices[depth].first_edge + (prefix & 255)
            prefix >>= 4
        edges[0], edges[1], edges[2] = prefix >> 8, SECOND_EDGES + (prefix >> 4), THIRD_EDGES + (prefix & 255)
        return last + 2
    edges[last + 1] = layer.first_exit + remainder(prefix, layer.heads)
    for depth in range(last, -1, -1):
        layer = &graph.slices[depth]
        edges[depth] = layer.first_edge + remainder(prefix, layer.tails * layer.heads)
        prefix = quotient(prefix, layer.heads)
    return last + 2
