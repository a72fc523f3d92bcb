# Which class has which path. The paths form a trie, which is implicit: a prefix's number is its index in an array.

from libc.stdint cimport int32_t, uint8_t

from .graph cimport MAX_SLICES, Graph, exit_depth


cdef enum:  # A prefix's flags, by which a search skips whole branches.
    TAKEN = 1  # A class's path ends here.
    USED_BEYOND = 2  # A class's path goes on from here.
    # These bits hold the number of slices at which every way on from here was taken. A new slice makes that number
    # stale, so that no flag has to be cleared.
    FULL_BEYOND = 0xFC


# The taken paths of the default graph, grouped by their middle vertex, so that a few classes can be scanned.
cdef struct PathList:
    int32_t sizes[16]
    uint8_t ends[16][256]  # Each is sixteen times the path's first vertex, plus its last.


cdef struct Paths:
    Graph graph
    int32_t n_taken
    uint8_t* flags[MAX_SLICES]  # For each slice and prefix.
    int32_t* class_ids[MAX_SLICES]  # For each slice and prefix that is TAKEN.
    int32_t* loads  # For each edge, the number of classes that use it.
    float* blocked  # For each edge, infinity while no class uses it and otherwise 0. It is added to the edge's cost.
    PathList* path_list  # It is NULL unless the graph has the default width.


cdef inline bint is_taken(const Paths* paths, int32_t path) noexcept nogil:
    cdef int depth = exit_depth(&paths.graph, path)
    return paths.flags[depth][path - paths.graph.slices[depth].first_path] & TAKEN
