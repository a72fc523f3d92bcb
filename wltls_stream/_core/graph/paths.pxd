# Which class owns which path. The trie of paths is implicit: a prefix's number is its place in an array.

from libc.stdint cimport int32_t, uint8_t

from .trellis cimport MAX_SLICES, Trellis, slice_of


cdef enum:  # A prefix's flags.
    TAKEN = 1  # A class ends here.
    USED_BEYOND = 2  # A class goes on from here.
    # The number of slices at which all ways on from here were taken. A new slice makes it stale, at no cost.
    FULL_BEYOND = 0xFC

# The taken paths of the usual trellis's first three slices, by their middle vertex, for a straight scan.
cdef struct Roster:
    int32_t sizes[16]
    uint8_t ends[16][256]  # Sixteen times the first vertex, plus the last.

cdef struct Paths:
    Trellis trellis
    uint8_t* flags[MAX_SLICES]
    int32_t* owners[MAX_SLICES]
    float* blocked  # For each edge: infinity while no class uses it, else 0.
    int32_t* loads  # For each edge: how many classes use it.
    Roster* roster  # NULL in any other trellis.

cdef bint paths_allocate(Paths* paths) noexcept nogil
cdef void paths_shrink(Paths* paths, const Trellis* smaller) noexcept nogil
cdef void paths_mend(Paths* paths, const Trellis* larger, int32_t path) noexcept nogil
cdef void paths_free(Paths* paths) noexcept nogil
cdef size_t paths_bytes(const Trellis* trellis) noexcept nogil
cdef void paths_set_owner(Paths* paths, int32_t path, int32_t owner) noexcept nogil


cdef inline bint is_taken(const Paths* paths, int32_t path) noexcept nogil:
    cdef int depth = slice_of(&paths.trellis, path)
    return paths.flags[depth][path - paths.trellis.slices[depth].first_path] & TAKEN
