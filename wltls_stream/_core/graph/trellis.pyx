from libc.string cimport memset


cdef bint add_slice(Trellis* trellis, int64_t heads, int64_t exits) noexcept nogil:
    """Past a limit, return False and change nothing."""
    cdef int depth = trellis.n_slices
    cdef int64_t tails = trellis.slices[depth - 1].heads if depth else 1
    cdef int64_t prefixes = heads * (trellis.slices[depth - 1].prefixes if depth else 1)
    if depth == MAX_SLICES or prefixes > MAX_PREFIXES or trellis.n_edges + tails * heads + exits > MAX_EDGES:
        return False
    trellis.slices[depth] = Slice(
        tails=tails, heads=heads, exits=exits, first_edge=trellis.n_edges, first_exit=trellis.n_edges + tails * heads,
        prefixes=prefixes, first_path=path_bound(trellis) if depth else 0, stride=0,
    )
    trellis.n_slices += 1
    trellis.n_edges += tails * heads + exits
    trellis.n_paths += prefixes // heads * exits
    while trellis.slice_mask < depth:
        trellis.slice_mask = 2 * trellis.slice_mask + 1
    for depth in range(trellis.n_slices):
        trellis.slices[depth].stride = prefixes // trellis.slices[depth].prefixes * (trellis.slice_mask + 1)
    return True


cdef bint trellis_growing(Trellis* trellis, int width) noexcept nogil:
    """Three slices to start with: fewer learn worse."""
    memset(trellis, 0, sizeof(Trellis))
    trellis.width, trellis.is_usual = width, width == 16
    return add_slice(trellis, width, 0) and add_slice(trellis, width, 0) and trellis_grow(trellis)


cdef bint trellis_grow(Trellis* trellis) noexcept nogil:
    return add_slice(trellis, trellis.width, trellis.width)


cdef bint trellis_exact(Trellis* trellis, int width, int64_t n_paths) noexcept nogil:
    """The paper's graph: each digit of `n_paths`, in base `width`, is one slice's number of exits."""
    memset(trellis, 0, sizeof(Trellis))
    trellis.width = width = min(width, n_paths)
    while n_paths >= width:
        if not add_slice(trellis, width, n_paths % width):
            return False
        n_paths //= width
    return add_slice(trellis, n_paths, n_paths)
