# Giving paths to classes, and keeping the trie's flags and the edges' loads true.

cdef bint paths_allocate(Paths* paths) noexcept nogil:
    """Give arrays to the slices that have none yet. After a failure the older slices are still whole."""
    cdef const Graph* graph = &paths.graph
    cdef int depth, edge, n_edges = padded(graph.n_edges)
    cdef const Slice* layer
    if paths.path_list == NULL and graph.has_default_width:
        paths.path_list = <PathList*>allocate_zeroed(sizeof(PathList))
        if paths.path_list == NULL:
            return False
    for depth in range(graph.n_slices):
        layer = &graph.slices[depth]
        if paths.flags[depth] != NULL:
            continue
        if not (resize(<void**>&paths.loads, 4 * n_edges) and resize(<void**>&paths.blocked, 4 * n_edges)):
            return False
        for edge in range(layer.first_edge, n_edges):
            paths.loads[edge] = 0
            paths.blocked[edge] = INFINITY
        # One block holds the class ids, the flags, and padding for the search's last load of sixteen flags.
        paths.class_ids[depth] = <int32_t*>allocate_zeroed(5 * <size_t>layer.prefixes + 16)
        if paths.class_ids[depth] == NULL:
            return False
        paths.flags[depth] = <uint8_t*>(paths.class_ids[depth] + layer.prefixes)
    return True


cdef void release_slices(Paths* paths, int first) noexcept nogil:
    for depth in range(first, MAX_SLICES):
        release(paths.class_ids[depth])
        paths.class_ids[depth] = NULL
        paths.flags[depth] = NULL


cdef void paths_shrink(Paths* paths, const Graph* smaller) noexcept nogil:
    """Go back to an earlier graph. No class may have a path in the slices that were added since."""
    release_slices(paths, smaller.n_slices)
    paths.graph = smaller[0]


cdef size_t trellis_bytes(const Graph* graph) noexcept nogil:
    """Return what the budget counts for the paths of such a graph, and for a constant feature on every edge."""
    cdef size_t paths = 5 * <size_t>path_bound(graph) + 32 * graph.n_slices + 8 * padded(graph.n_edges)
    return paths + row_block_size(0, padded(graph.n_edges) // 16) + BLOCK_OVERHEAD


cdef void trellis_free(Trellis* trellis) noexcept nogil:
    release_slices(&trellis.paths, 0)
    release(trellis.paths.loads)
    release(trellis.paths.blocked)
    release(trellis.paths.path_list)
    release(trellis.constant_row.block)


cdef void update_path_list(PathList* listed, int32_t prefix, bint is_added) noexcept nogil:
    """Add or remove a path of three vertices, which are the hexadecimal digits of its prefix."""
    cdef int middle = prefix >> 4 & 15, slot = 0
    cdef uint8_t* ends = listed.ends[middle]
    cdef uint8_t first_and_last = prefix >> 8 << 4 | prefix & 15
    if is_added:
        ends[listed.sizes[middle]] = first_and_last
        listed.sizes[middle] += 1
        return
    while ends[slot] != first_and_last:
        slot += 1
    listed.sizes[middle] -= 1
    ends[slot] = ends[listed.sizes[middle]]


cdef void summarise_children(Paths* paths, int depth, int32_t prefix) noexcept nogil:
    """Set a prefix's USED_BEYOND and FULL_BEYOND from the flags of the prefixes that extend it by one vertex."""
    cdef const Slice* following = &paths.graph.slices[depth + 1]
    cdef const uint8_t* children = paths.flags[depth + 1] + prefix * following.heads
    cdef uint8_t full_mark = paths.graph.n_slices << 2, used = 0, taken = TAKEN, unfilled = 0
    for vertex in range(following.heads):
        used |= children[vertex]
        unfilled |= children[vertex] ^ full_mark
    for vertex in range(following.exits):
        taken &= children[vertex]
    cdef bint full = taken and (depth + 2 == paths.graph.n_slices or not unfilled & FULL_BEYOND)
    paths.flags[depth][prefix] &= TAKEN
    paths.flags[depth][prefix] |= (USED_BEYOND if used & (TAKEN | USED_BEYOND) else 0) | (full_mark if full else 0)


cdef void paths_refresh_flags(Paths* paths, const Graph* graph, int32_t path) noexcept nogil:
    """Update the flags of the path's shorter prefixes. `graph` has the path, though `paths` may have shrunk since."""
    cdef int depth = exit_depth(graph, path)
    cdef int32_t prefix = path - graph.slices[depth].first_path
    while depth:
        prefix = quotient(prefix, graph.slices[depth].heads)
        depth -= 1
        if depth + 1 < paths.graph.n_slices:
            summarise_children(paths, depth, prefix)


cdef void paths_assign(Paths* paths, int32_t path, int32_t class_id) noexcept nogil:
    """Give a free path to a class, or with NO_CLASS free a taken one."""
    cdef const Graph* graph = &paths.graph
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int i, depth = exit_depth(graph, path), change = 1 if class_id >= 0 else -1
    cdef int32_t prefix = path - graph.slices[depth].first_path
    for i in range(path_edges(graph, path, edges)):
        paths.loads[edges[i]] += change
        paths.blocked[edges[i]] = 0 if paths.loads[edges[i]] else INFINITY
    paths.n_taken += change
    paths.class_ids[depth][prefix] = class_id
    paths.flags[depth][prefix] ^= TAKEN
    if paths.path_list and depth == 2:
        update_path_list(paths.path_list, prefix, class_id >= 0)
    paths_refresh_flags(paths, graph, path)
