# Branch and bound down the trie, a batch of prefixes at a time. Viterbi's bounds make it exact; the first batches
# act as a beam, which finds a limit that prunes nearly all the rest. It visits far more prefixes a second than a heap.

cdef enum:
    STAGED = 32

# Vectors of children that wait to be appended. Appending each at once would make the next one's loads wait for it,
# on processors that let no load pass a store whose address is still unknown.
cdef struct Stage:
    int32_t costs[STAGED][16]
    int32_t first_ranks[STAGED]
    unsigned wanted[STAGED]


cdef void find_cheapest(Search* search, Py_ssize_t k, bint wants_free) noexcept nogil:
    """After `viterbi`, leave the k cheapest taken paths, or free ones, in `search.found`."""
    search.k = k
    search.wants_free = wants_free
    search.limit_cost = LARGEST_FINITE
    search.limit_rank = NEVER
    search.found.n = 0
    search.expansions = 0
    if not wants_free and scan_roster(search):
        return
    search.batch.costs[0] = search.batch.ranks[0] = 0
    search.batch.n = 1
    descend(search, 0)
    if search.found.n < k:
        put_in_order(&search.found, &search.sorter)


cdef void descend(Search* search, int depth) noexcept nogil:
    """Search everything that follows the batch, whose prefixes lead into slice `depth`."""
    cdef const Trellis* trellis = &search.paths.trellis
    cdef Py_ssize_t found_before = search.found.n
    cdef int full_mark = trellis.n_slices << 2
    search.expansions += search.batch.n
    if trellis.slices[depth].exits:
        expand(search, depth, search.exit_costs[depth], TAKEN, TAKEN if search.wants_free else 0, &search.found)
        if search.found.n > found_before and search.found.n >= search.k:
            tighten(search)
    if depth + 1 == trellis.n_slices:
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
    Candidates to, Py_ssize_t n, const Stage* stage, unsigned rows, Ints offsets
) noexcept nogil:
    cdef int row
    while rows:
        row = lowest_bit(rows)
        rows &= rows - 1
        n = append(
            to, n, int_load(stage.costs[row]), int_add(int_splat(stage.first_ranks[row]), offsets), stage.wanted[row]
        )
    return n


cdef inline void expand(
    Search* search, int depth, const float* remaining, int mask, int unwanted, Candidates* children
) noexcept nogil:
    """Append each child of the batch that has the wanted flags and is within the limit."""
    cdef Slice layer = search.paths.trellis.slices[depth]
    cdef const uint8_t* flags = search.paths.flags[depth]
    cdef const float* edges = search.costs + layer.first_edge
    cdef const float* promised = search.onward_costs[depth - 1] if depth else &search.cheapest
    cdef Candidates batch = search.batch, out = children[0]
    cdef Py_ssize_t i, n = out.n
    cdef int32_t prefix, tail, head, stride = layer.stride * layer.heads
    cdef Ints costs, beyond = int_splat(search.limit_cost + 1)
    cdef Ints offsets = int_add(int_mul(lane_numbers(), int_splat(layer.stride)), int_splat(depth))
    cdef Floats excess
    cdef Stage stage
    cdef unsigned wanted, n_staged = 0, useful = 0
    for i in range(batch.n):
        prefix = quotient(batch.ranks[i], stride)
        tail = remainder(prefix, layer.tails)
        prefix *= layer.heads
        for head in range(0, layer.heads, 16):
            excess = excess_of(edges + tail * layer.heads + head, remaining + head, promised[tail])
            costs = as_ints(add(as_floats(int_splat(batch.costs[i])), excess))
            wanted = flag_bits(flags + prefix + head, mask, unwanted) & int_less_bits(costs, beyond)
            int_store(stage.costs[n_staged], costs)
            stage.first_ranks[n_staged] = (prefix + head) * layer.stride
            stage.wanted[n_staged] = wanted
            useful |= <unsigned>(wanted != 0) << n_staged
            n_staged += 1
            if n_staged == STAGED:
                n = append_staged(out, n, &stage, useful, offsets)
                n_staged = useful = 0
    children.n = append_staged(out, n, &stage, useful, offsets)


cdef bint take_batch(Search* search, Candidates* frontier) noexcept nogil:
    """Move the cheapest prefixes that are still within the limit from the frontier to the batch."""
    if search.limit_rank != NEVER:
        keep_within(frontier, search.limit_cost, search.limit_rank)
    cdef Candidates own = frontier[0], batch = search.batch
    cdef Py_ssize_t i, left = 0, taken = 0, most = batch_limit(search.k)
    cdef int32_t pivot = LARGEST_FINITE
    cdef Ints costs, ranks
    cdef unsigned present, chosen
    if own.n > most:
        pivot = kth_bound(own.costs, own.n, beam_for(search.k) if search.limit_rank == NEVER else most * 2 // 3)
    for i in range(0, own.n, 16):
        costs = int_load(own.costs + i)
        ranks = int_load(own.ranks + i)
        present = first_lanes(own.n - i)
        chosen = int_less_bits(costs, int_splat(pivot + 1)) & present if taken < most else 0
        taken = append(batch, taken, costs, ranks, chosen)
        left = append(own, left, costs, ranks, present & ~chosen)
    frontier.n = left
    search.batch.n = taken
    return taken > 0


cdef void tighten(Search* search) noexcept nogil:
    """Keep the k cheapest paths found so far, in order, and make the last of them the limit."""
    keep_cheapest(&search.found, &search.sorter, search.k)
    search.limit_cost = search.found.costs[search.k - 1]
    search.limit_rank = search.found.ranks[search.k - 1]
