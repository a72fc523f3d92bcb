# With few classes most paths are free, and Viterbi's bounds prune little. It is then faster to find the cost of every
# class's path. The sums are those of search.pxi in the same order, so both give the same bits.
# This works on the default graph, where a path has a first, a middle and a last vertex, each one of sixteen.

cdef enum:
    MAX_SCANNED = 2048


cdef inline void find_all_costs(const Search* search, int32_t* costs, int32_t* vertices) noexcept nogil:
    """Write each taken path's cost, and its vertices as the hexadecimal digits middle, first, last."""
    cdef const PathList* taken = search.paths.path_list
    cdef float first_costs[16]
    cdef float by_first[16][16]  # The cost up to the middle vertex.
    cdef float by_middle[16][16]  # The transpose of `by_first`.
    cdef float last_costs[16]  # The cost from the current middle vertex to the sink.
    cdef Py_ssize_t n = 0
    cdef Ints ends
    cdef Floats cost
    store(first_costs, add(splat(0), excess_costs(search.costs, search.onward_costs[0], search.cheapest)))
    for first in range(16):
        store(by_first[first], add(splat(first_costs[first]), excess_costs(
            search.costs + SECOND_EDGES + 16 * first, search.onward_costs[1], search.onward_costs[0][first]
        )))
    for middle in range(16):
        for first in range(16):
            by_middle[middle][first] = by_first[first][middle]
    for middle in range(16):
        store(last_costs, excess_costs(
            search.costs + THIRD_EDGES + 16 * middle, search.exit_costs[2], search.onward_costs[1][middle]
        ))
        for at in range(0, taken.sizes[middle], 16):
            ends = load_bytes(taken.ends[middle] + at)
            cost = add(pick(by_middle[middle], shift_right(ends, 4)), pick(last_costs, ends))
            int_store(costs + n + at, as_ints(cost))
            int_store(vertices + n + at, int_add(ends, int_splat(middle << 8)))
        n += taken.sizes[middle]


cdef inline int32_t rank_of_vertices(int32_t vertices) noexcept nogil:
    cdef int32_t middle = vertices >> 8, first = vertices >> 4 & 15, last = vertices & 15, stride = 4, depth = 2
    return (first << 8 | middle << 4 | last) * stride + depth


cdef bint scan_taken_paths(Search* search) noexcept nogil:
    """Leave the k cheapest taken paths in `search.found`. Return False for another graph, or too many paths or ties."""
    cdef int32_t costs[MAX_SCANNED + 64]
    cdef int32_t vertices[MAX_SCANNED + 16]
    cdef Py_ssize_t first, i, n = 0, n_found = 0, capacity = 16 * batch_limit(search.k)
    cdef Candidates found = search.found
    cdef uint64_t wanted
    if not is_default_graph(&search.paths.graph):
        return False
    for i in range(16):
        n += search.paths.path_list.sizes[i]
    if n > MAX_SCANNED:
        return False
    find_all_costs(search, costs, vertices)
    for i in range(4):  # The loop below reads four chunks at a time.
        int_store(costs + n + 16 * i, int_splat(MAX_INT))
    cdef int32_t bound = kth_bound(costs, n, search.k) if n > search.k else MAX_INT
    cdef Ints too_costly = int_splat(min(bound, MAX_FINITE_COST) + 1)
    for first in range(0, n, 64):
        wanted = 0
        for i in range(4):
            wanted |= <uint64_t>int_less_bits(int_load(costs + first + 16 * i), too_costly) << 16 * i
        if n_found + 64 > capacity:
            return False
        while wanted:
            i = first + lowest_long_bit(wanted)
            wanted &= wanted - 1
            found.costs[n_found], found.ids[n_found] = costs[i], rank_of_vertices(vertices[i])
            n_found += 1
    search.found.n = n_found
    keep_cheapest(&search.found, &search.sorter, search.k)
    return True
