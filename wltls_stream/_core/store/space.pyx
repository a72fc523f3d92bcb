from libc.string cimport memmove, memset

from ..base.lines cimport LINES_OVERHEAD, lines_free, lines_grow
from ..base.memory cimport release, resize


cdef size_t space_bytes(size_t n_axes, size_t n_rows) noexcept nogil:
    """Without the kept examples."""
    cdef size_t stride = stride_for(n_axes), row = 6 * stride + sizeof(Profile) + 4 + 4 * LINKS
    return stride * sizeof(Axis) + capacity_for(n_rows) * row + 6 * LINES_OVERHEAD if n_axes else 0


cdef bint kept_reserve(Profile* profile, size_t n, size_t stride) noexcept nogil:
    cdef size_t capacity = capacity_for(n)
    return (
        resize(<void**>&profile.kept, capacity * (sizeof(Kept) + stride))
        and resize(<void**>&profile.rivals, capacity * 4 * KEPT_RIVALS)
    )


cdef bint space_reserve(Space* space, size_t n_axes, int32_t n_rows) noexcept nogil:
    """It changes only capacities, so there is never anything to cancel."""
    cdef size_t stride = stride_for(n_axes), rows = capacity_for(n_rows)
    cdef int32_t owner
    for owner in range(space.n_rows if stride > space.stride else 0):
        if profile_of(space, owner).n_kept:
            if not kept_reserve(profile_of(space, owner), profile_of(space, owner).n_kept, stride):
                return False
    return (
        lines_grow(&space.axes, stride * sizeof(Axis))
        and lines_grow(&space.profiles, rows * sizeof(Profile))
        and lines_grow(&space.weights, rows * stride * 2)
        and lines_grow(&space.biases, rows * 4)
        and lines_grow(&space.means, rows * stride * 4)
        and lines_grow(&space.links, rows * LINKS * 4)
    )


cdef void spread(char* rows, size_t n, size_t size, size_t wider) noexcept nogil:
    while n:
        n -= 1
        memmove(rows + n * wider, rows + n * size, size)
        memset(rows + n * wider + size, 0, wider - size)


cdef void space_extend(Space* space, size_t n_axes, int32_t n_rows) noexcept nogil:
    """To what was reserved. Everything so far lies at the centre of a new axis."""
    cdef size_t stride = stride_for(n_axes)
    cdef Profile* profile
    cdef int32_t owner
    if stride > space.stride:
        spread(space.weights.start, space.n_rows, 2 * space.stride, 2 * stride)
        spread(space.means.start, space.n_rows, 4 * space.stride, 4 * stride)
        for owner in range(space.n_rows):
            profile = profile_of(space, owner)
            spread(profile.kept, profile.n_kept, sizeof(Kept) + space.stride, sizeof(Kept) + stride)
            space.kept_bytes += kept_size(profile.n_kept, stride) - kept_size(profile.n_kept, space.stride)
    if n_axes > space.n_axes:
        space.age = space.next_check = 0
    space.n_axes, space.stride = n_axes, stride
    for owner in range(space.n_rows, n_rows):
        clear_profile(space, owner, unseen_bias())
    space.n_rows = n_rows


cdef void clear_profile(Space* space, int32_t owner, float bias) noexcept nogil:
    """Of all but its kept examples."""
    cdef Profile* profile = profile_of(space, owner)
    cdef int i
    profile.examples, profile.mean_unit, profile.offered, profile.epoch = 0, 0, 0, 0
    bias_of(space, owner)[0] = bias
    memset(weights_of(space, owner), 0, 2 * space.stride)
    memset(mean_of(space, owner), 0, 4 * space.stride)
    for i in range(LINKS):
        links_of(space, owner)[i] = owner


cdef void count_kept(Space* space, Profile* profile, uint32_t n) noexcept nogil:
    space.kept_bytes += kept_size(n, space.stride) - kept_size(profile.n_kept, space.stride)
    space.n_kept += <size_t>n - profile.n_kept
    profile.n_kept = n


cdef void drop_kept(Space* space, Profile* profile, uint32_t place) noexcept nogil:
    """The last one takes its place. If a smaller block cannot be had, the rest are as good in their own."""
    cdef uint32_t n = profile.n_kept - 1
    if n == 0:
        drop_all_kept(space, profile)
        return
    memmove(kept_at(space, profile, place), kept_at(space, profile, n), sizeof(Kept) + space.stride)
    memmove(profile.rivals + KEPT_RIVALS * place, profile.rivals + KEPT_RIVALS * n, 4 * KEPT_RIVALS)
    count_kept(space, profile, n)
    if capacity_for(n) == n:
        kept_reserve(profile, n, space.stride)


cdef void drop_all_kept(Space* space, Profile* profile) noexcept nogil:
    count_kept(space, profile, 0)
    release(profile.kept)
    release(profile.rivals)
    profile.kept, profile.rivals, profile.offered = NULL, NULL, 0


cdef void space_free(Space* space) noexcept nogil:
    """It leaves the space empty, and ready for use."""
    cdef size_t owner
    for owner in range(space.profiles.size // sizeof(Profile)):
        drop_all_kept(space, profile_of(space, owner))
    lines_free(&space.axes)
    lines_free(&space.profiles)
    lines_free(&space.weights)
    lines_free(&space.biases)
    lines_free(&space.means)
    lines_free(&space.links)
    memset(space, 0, sizeof(Space))
