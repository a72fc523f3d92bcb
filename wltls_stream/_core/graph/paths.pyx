from libc.math cimport INFINITY

from ..base.memory cimport allocate_zeroed, release, resize
from ..base.platform cimport padded
from .trellis cimport Slice, path_bound, path_edges, quotient


cdef bint paths_allocate(Paths* paths) noexcept nogil:
    """Give arrays to the slices that have none yet. After a failure the older slices are still whole."""
    cdef const Trellis* trellis = &paths.trellis
    cdef int depth, edge, n_edges = padded(trellis.n_edges)
    cdef const Slice* layer
    if paths.roster == NULL and trellis.is_usual:
        paths.roster = <Roster*>allocate_zeroed(sizeof(Roster))
        if paths.roster == NULL:
            return False
    for depth in range(trellis.n_slices):
        layer = &trellis.slices[depth]
        if paths.flags[depth] != NULL:
            continue
        if not (resize(<void**>&paths.loads, 4 * n_edges) and resize(<void**>&paths.blocked, 4 * n_edges)):
            return False
        for edge in range(layer.first_edge, n_edges):
            paths.loads[edge] = 0
            paths.blocked[edge] = INFINITY
        # One block holds the owners, the flags, and a vector's worth of padding.
        paths.owners[depth] = <int32_t*>allocate_zeroed(5 * <size_t>layer.prefixes + 16)
        if paths.owners[depth] == NULL:
            return False
        paths.flags[depth] = <uint8_t*>(paths.owners[depth] + layer.prefixes)
    return True


cdef void release_from(Paths* paths, int first) noexcept nogil:
    cdef int depth
    for depth in range(first, MAX_SLICES):
        release(paths.owners[depth])
        paths.owners[depth] = NULL
        paths.flags[depth] = NULL


cdef void paths_shrink(Paths* paths, const Trellis* smaller) noexcept nogil:
    """Take back slices that no class has used."""
    release_from(paths, smaller.n_slices)
    paths.trellis = smaller[0]


cdef void paths_free(Paths* paths) noexcept nogil:
    release_from(paths, 0)
    release(paths.loads)
    release(paths.blocked)
    release(paths.roster)


cdef size_t paths_bytes(const Trellis* trellis) noexcept nogil:
    return 5 * <size_t>path_bound(trellis) + 32 * trellis.n_slices + 8 * padded(trellis.n_edges)


cdef void enrol(Roster* roster, int32_t prefix, bint is_joining) noexcept nogil:
    cdef int middle = prefix >> 4 & 15, place = 0
    cdef uint8_t* ends = roster.ends[middle]
    cdef uint8_t own = prefix >> 8 << 4 | prefix & 15
    if is_joining:
        ends[roster.sizes[middle]] = own
        roster.sizes[middle] += 1
        return
    while ends[place] != own:
        place += 1
    roster.sizes[middle] -= 1
    ends[place] = ends[roster.sizes[middle]]


cdef void paths_set_owner(Paths* paths, int32_t path, int32_t owner) noexcept nogil:
    """Give a free path to a class, or free a taken one with an owner of -1."""
    cdef const Trellis* trellis = &paths.trellis
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int i, depth = slice_of(trellis, path)
    cdef int32_t prefix = path - trellis.slices[depth].first_path
    for i in range(path_edges(trellis, path, edges)):
        paths.loads[edges[i]] += 1 if owner >= 0 else -1
        paths.blocked[edges[i]] = 0 if paths.loads[edges[i]] else INFINITY
    paths.owners[depth][prefix] = owner
    paths.flags[depth][prefix] ^= TAKEN
    if paths.roster and depth == 2:
        enrol(paths.roster, prefix, owner >= 0)
    summarise_towards(paths, trellis, depth, prefix)


cdef void paths_mend(Paths* paths, const Trellis* larger, int32_t path) noexcept nogil:
    """After a path was taken and freed in a larger trellis, which has since been shrunk."""
    cdef int depth = slice_of(larger, path)
    summarise_towards(paths, larger, depth, path - larger.slices[depth].first_path)


cdef void summarise_towards(Paths* paths, const Trellis* trellis, int depth, int32_t prefix) noexcept nogil:
    """Every shorter prefix of this one."""
    while depth:
        prefix = quotient(prefix, trellis.slices[depth].heads)
        depth -= 1
        if depth + 1 < paths.trellis.n_slices:
            summarise_beyond(paths, depth, prefix)


cdef void summarise_beyond(Paths* paths, int depth, int32_t prefix) noexcept nogil:
    cdef const Slice* following = &paths.trellis.slices[depth + 1]
    cdef const uint8_t* children = paths.flags[depth + 1] + prefix * following.heads
    cdef uint8_t full_mark = paths.trellis.n_slices << 2, used = 0, taken = TAKEN, unfilled = 0
    cdef int vertex
    for vertex in range(following.heads):
        used |= children[vertex]
        unfilled |= children[vertex] ^ full_mark
    for vertex in range(following.exits):
        taken &= children[vertex]
    cdef bint full = taken and (depth + 2 == paths.trellis.n_slices or not unfilled & FULL_BEYOND)
    paths.flags[depth][prefix] &= TAKEN
    paths.flags[depth][prefix] |= (USED_BEYOND if used & (TAKEN | USED_BEYOND) else 0) | (full_mark if full else 0)
