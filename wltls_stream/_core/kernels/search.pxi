# Finds the k cheapest paths by branch and bound down the trie of paths, a batch of prefixes at a time. Viterbi's costs
# are lower bounds, so the search is exact. The first batches act as a beam search, whose k-th path sets a limit that
# prunes nearly all the rest. Batches fill SIMD lanes, so this is much faster than a best-first search with a heap.
# A candidate's id is its prefix's rank, which trellis/graph.pxd defines.

cdef enum:
    MAX_STAGED = 32

# Chunks of children that wait to be appended. Some processors let no load pass a store whose address is still unknown,
# so appending each chunk at once would make the next chunk's loads wait.
cdef struct Stage:
    int32_t costs[MAX_STAGED][16]
    int32_t first_ranks[MAX_STAGED]
    unsigned wanted[MAX_STAGED]  # A bit for each lane that is to be appended.


cdef void find_cheapest(Search* search, Py_ssize_t k, bint wants_free) noexcept nogil:
    """After `viterbi`, leave the k cheapest taken paths, or free ones, in `search.found`."""
    search.k = k
    search.wants_free = wants_free
    search.limit_cost = MAX_FINITE_COST
    search.limit_rank = MAX_INT
    search.found.n = 0
    search.expansions = 0
    if not wants_free and scan_taken_paths(search):
        return
    search.batch.costs[0] = search.batch.ids[0] = 0
    search.batch.n = 1
    descend(search, 0)
    if search.found.n < k:
        sort_candidates(&search.found, &search.sorter)


cdef void descend(Search* search, int depth) noexcept nogil:
    """Search everything that follows the batch, whose prefixes lead into slice `depth`."""
    cdef const Graph* graph = &search.paths.graph
    cdef Py_ssize_t found_before = search.found.n
    cdef int full_mark = graph.n_slices << lowest_bit(FULL_BEYOND)  # The flags of a prefix with no free path.
    search.expansions += search.batch.n
    if graph.slices[depth].exits:
        expand(search, depth, search.exit_costs[depth], TAKEN, TAKEN if search.wants_free else 0, &search.found)
        if search.found.n > found_before and search.found.n >= search.k:
            tighten_limit(search)
    if depth + 1 == graph.n_slices:
        return
    cdef Candidates* frontier = &search.frontiers[depth]
    frontier.n = 0
    if search.wants_free:
        expand(search, depth, search.onward_costs[depth], FULL_BEYOND, full_mark, frontier)
    else:
        expand(search, depth, search.onward_costs[depth], USED_BEYOND, 0, frontier)
    while take_batch(search, frontier):
        descend(search, depth + 1)


cdef inline Py_ssize_t append_staged(
    Candidates to, Py_ssize_t n, const Stage* stage, unsigned chunks, Ints offsets
) noexcept nogil:
    """Append the staged chunks whose bits are set in `chunks`, and return the new number of candidates."""
    cdef int i
    cdef Ints ranks
    while chunks:
        i = lowest_bit(chunks)
        chunks &= chunks - 1
        ranks = int_add(int_splat(stage.first_ranks[i]), offsets)
        n = append_lanes(to, n, int_load(stage.costs[i]), ranks, stage.wanted[i])
    return n


cdef inline void expand(
    Search* search, int depth, const float* remaining, int mask, int unwanted, Candidates* children
) noexcept nogil:
    """Append each child of the batch that is within the limit, unless its flags under `mask` equal `unwanted`.

    `remaining` has each vertex's cheapest cost from there to the sink.
    """
    cdef Slice layer = search.paths.graph.slices[depth]
    cdef const uint8_t* flags = search.paths.flags[depth]
    cdef const float* edges = search.costs + layer.first_edge
    cdef const float* best_costs = search.onward_costs[depth - 1] if depth else &search.cheapest
    cdef Candidates batch = search.batch, out = children[0]
    cdef Py_ssize_t i, n = out.n
    cdef int32_t prefix, tail, head, stride = layer.stride * layer.heads
    cdef Ints costs, too_costly = int_splat(search.limit_cost + 1)
    cdef Ints offsets = int_add(int_mul(lane_numbers(), int_splat(layer.stride)), int_splat(depth))
    cdef Floats excess
    cdef Stage stage
    cdef unsigned wanted, n_staged = 0, wanted_chunks = 0
    for i in range(batch.n):
        prefix = quotient(batch.ids[i], stride)
        tail = remainder(prefix, layer.tails)
        prefix *= layer.heads
        for head in range(0, layer.heads, 16):
            excess = excess_costs(edges + tail * layer.heads + head, remaining + head, best_costs[tail])
            costs = as_ints(add(as_floats(int_splat(batch.costs[i])), excess))
            wanted = flag_bits(flags + prefix + head, mask, unwanted) & int_less_bits(costs, too_costly)
            int_store(stage.costs[n_staged], costs)
            stage.first_ranks[n_staged] = (prefix + head) * layer.stride
            stage.wanted[n_staged] = wanted
            wanted_chunks |= <unsigned>(wanted != 0) << n_staged
            n_staged += 1
            if n_staged == MAX_STAGED:
                n = append_staged(out, n, &stage, wanted_chunks, offsets)
                n_staged = wanted_chunks = 0
    children.n = append_staged(out, n, &stage, wanted_chunks, offsets)


cdef bint take_batch(Search* search, Candidates* frontier) noexcept nogil:
    """Move the cheapest prefixes that are still within the limit to the batch, and return whether there were any."""
    if search.limit_rank != MAX_INT:  # There is a limit only once k paths have been found.
        keep_within(frontier, search.limit_cost, search.limit_rank)
    cdef Candidates waiting = frontier[0], batch = search.batch
    cdef Py_ssize_t i, n_wanted, left = 0, taken = 0, max_taken = batch_limit(search.k)
    cdef int32_t pivot = MAX_FINITE_COST
    cdef Ints costs, ranks
    cdef unsigned present, chosen
    if waiting.n > max_taken:
        n_wanted = beam_for(search.k) if search.limit_rank == MAX_INT else max_taken * 2 // 3
        pivot = kth_bound(waiting.costs, waiting.n, n_wanted)
    for i in range(0, waiting.n, 16):
        costs = int_load(waiting.costs + i)
        ranks = int_load(waiting.ids + i)
        present = first_lanes(waiting.n - i)
        chosen = int_less_bits(costs, int_splat(pivot + 1)) & present if taken < max_taken else 0
        taken = append_lanes(batch, taken, costs, ranks, chosen)
        left = append_lanes(waiting, left, costs, ranks, present & ~chosen)
    frontier.n = left
    search.batch.n = taken
    return taken > 0


cdef void tighten_limit(Search* search) noexcept nogil:
    """Keep the k cheapest paths found so far, in order, and make the last of them the limit."""
    keep_cheapest(&search.found, &search.sorter, search.k)
    search.limit_cost = search.found.costs[search.k - 1]
    search.limit_rank = search.found.ids[search.k - 1]
