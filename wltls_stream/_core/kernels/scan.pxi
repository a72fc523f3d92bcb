# With few classes most of the trellis is empty, and Viterbi's bounds say little. It is quicker to price every class.
# The sums are the search's own, so both give the same bits.

cdef enum:
    MOST_SCANNED = 2048


cdef inline void price_roster(const Search* search, int32_t* costs, int32_t* paths) noexcept nogil:
    cdef const Roster* roster = search.paths.roster
    cdef float starts[16]
    cdef float by_first[16][16]
    cdef float by_middle[16][16]
    cdef float endings[16]
    cdef int first, middle, at
    cdef Py_ssize_t n = 0
    cdef Ints ends
    store(starts, add(splat(0), excess_of(search.costs, search.onward_costs[0], search.cheapest)))
    for first in range(16):
        store(by_first[first], add(splat(starts[first]), excess_of(
            search.costs + SECOND_EDGES + 16 * first, search.onward_costs[1], search.onward_costs[0][first]
        )))
    for middle in range(16):
        for first in range(16):
            by_middle[middle][first] = by_first[first][middle]
    for middle in range(16):
        store(endings, excess_of(
            search.costs + THIRD_EDGES + 16 * middle, search.exit_costs[2], search.onward_costs[1][middle]
        ))
        for at in range(0, roster.sizes[middle], 16):
            ends = load_bytes(roster.ends[middle] + at)
            int_store(costs + n + at, as_ints(add(pick(by_middle[middle], shift_right(ends, 4)), pick(endings, ends))))
            int_store(paths + n + at, int_add(ends, int_splat(middle << 8)))
        n += roster.sizes[middle]


cdef bint scan_roster(Search* search) noexcept nogil:
    """Leave the k cheapest taken paths in `search.found`, unless there are too many classes or too many ties."""
    cdef int32_t costs[MOST_SCANNED + 64]
    cdef int32_t paths[MOST_SCANNED + 16]
    cdef Py_ssize_t first, i, n = 0, n_found = 0, room = 16 * batch_limit(search.k)
    cdef Candidates found = search.found
    cdef uint64_t wanted
    if not is_first_size(&search.paths.trellis):
        return False
    for i in range(16):
        n += search.paths.roster.sizes[i]
    if n > MOST_SCANNED:
        return False
    price_roster(search, costs, paths)
    for i in range(4):
        int_store(costs + n + 16 * i, int_splat(NEVER))
    cdef Ints beyond = int_splat(min(kth_bound(costs, n, search.k) if n > search.k else NEVER, LARGEST_FINITE) + 1)
    for first in range(0, n, 64):
        wanted = 0
        for i in range(4):
            wanted |= <uint64_t>int_less_bits(int_load(costs + first + 16 * i), beyond) << 16 * i
        if n_found + 64 > room:
            return False
        while wanted:
            i = first + lowest_long_bit(wanted)
            wanted &= wanted - 1
            found.costs[n_found] = costs[i]
            found.ranks[n_found] = ((paths[i] & 0xF0) << 4 | paths[i] >> 8 << 4 | paths[i] & 15) * 4 + 2
            n_found += 1
    search.found.n = n_found
    keep_cheapest(&search.found, &search.sorter, search.k)
    return True
