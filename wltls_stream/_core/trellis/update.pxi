# One AROW update of the edges. It is all or nothing: select the edges, reserve the larger rows, and commit or cancel.

cdef inline void include_edge(Update* update, int32_t edge, float target, float margin, bint allowed) noexcept nogil:
    """List an edge, unless its margin is already beyond 1 on the target's side. It has no branch to mispredict."""
    cdef bint learns = allowed & (target * margin < 1) & (update.is_learning[edge] == 0)
    update.edges[update.n_edges] = edge
    update.residuals[update.n_edges] = target - margin
    update.n_edges += learns
    update.is_learning[edge] |= learns


cdef inline void list_chunks(Update* update) noexcept nogil:
    """Derive the errors, the chunks and the highest edge from the finished list of edges."""
    cdef Py_ssize_t i, n = 0
    cdef int32_t first, highest = 0
    for i in range(update.n_edges):
        first = update.edges[i] & ~15
        highest = max(highest, update.edges[i])
        update.errors[update.edges[i]] = fabsf(update.residuals[i])
        update.chunks[n] = first
        n += update.is_chunk_listed[first >> 4] == 0
        update.is_chunk_listed[first >> 4] = True
    update.n_chunks = n
    update.highest_edge = highest


cdef inline void clear_update(Update* update) noexcept nogil:
    cdef Update local = update[0]
    cdef int32_t edge
    for i in range(local.n_chunks):
        local.is_chunk_listed[local.chunks[i] >> 4] = False
        memset(local.dense_variances + local.chunks[i], 0, 64)
    for i in range(local.n_edges):
        edge = local.edges[i]
        local.is_learning[edge] = False
        local.steps[edge] = local.rates[edge] = 0
        local.variance_changes[edge] = 0
        local.last_input[edge] = 0
    update.n_edges = update.n_chunks = 0


cdef void select_edges(
    const Trellis* trellis, TrellisWorkspace* work, const float* margins, const int32_t* paths, Py_ssize_t n_right,
    Py_ssize_t n_paths,
) noexcept nogil:
    """List the edges that learn. The first `n_right` paths are right, and the rest are their rivals.

    A right path's edges learn to say yes, and the rivals' other edges to say no. In the paper's recipe every other
    edge learns to say no.
    """
    cdef const Graph* graph = &trellis.paths.graph
    cdef Update update = work.update  # The compiler can keep the pointers of a local copy in registers.
    cdef uint8_t* is_on_path = work.is_on_path
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int32_t four[4]
    for i in range(n_right):
        for j in range(path_edges(graph, paths[i], edges)):
            include_edge(&update, edges[j], 1, margins[edges[j]], True)
            is_on_path[edges[j]] = True
    if trellis.is_paper:
        for edge in range(graph.n_edges):
            include_edge(&update, edge, -1, margins[edge], not is_on_path[edge])
    elif is_default_graph(graph):
        for i in range(n_right, n_paths):
            default_path_edges(paths[i], four)
            for j in range(4):
                include_edge(&update, four[j], -1, margins[four[j]], not is_on_path[four[j]])
    else:
        for i in range(n_right, n_paths):
            for j in range(path_edges(graph, paths[i], edges)):
                include_edge(&update, edges[j], -1, margins[edges[j]], not is_on_path[edges[j]])
    memset(is_on_path, 0, graph.n_edges)
    list_chunks(&update)
    work.update = update


cdef float typical_value(const Inputs* inputs) noexcept nogil:
    """Return the size that equal values would have, or the mean of the small ones if most are far smaller than that."""
    cdef float even = 1 / sqrtf(inputs.n), small = even / 4, size, total = 0
    cdef Py_ssize_t i, n_small = 0, n = inputs.n - 1  # The constant feature does not count.
    for i in range(n):
        size = fabsf(inputs.values[i])
        n_small += size < small
        total += size if size < small else 0
    return total / n_small if n and 2 * n_small >= n else even


cdef void gate_new_weights(const Trellis* trellis, TrellisWorkspace* work, bint has_votes) noexcept nogil:
    """Set the error that an edge needs before each sparse row gets a weight on it.

    Most weights would be too small, or their features too rare, ever to change an answer. With `has_votes`, a feature
    that comes for the first time needs no weight at all, because its posting puts the class on the shortlist.
    """
    cdef const Inputs* inputs = &work.decoding.inputs
    cdef float* min_errors = work.update.min_errors
    for i in range(inputs.n):
        min_errors[i] = 0
    if trellis.is_paper:
        return
    cdef float count, importance
    cdef float min_update = tuning.MIN_NEW_WEIGHT_UPDATE if has_votes else tuning.MIN_NEW_WEIGHT_UPDATE_WITHOUT_VOTES
    min_update *= typical_value(inputs)
    for i in range(inputs.n - 1):
        if not (inputs.rows[i].n_chunks or is_worth_dense(inputs.rows[i].n, trellis.paths.graph.n_edges)):
            count = min(inputs.counts[i], 1e9) + (not has_votes)
            importance = fabsf(inputs.values[i]) * (sqrtf(sqrtf(count)) + count / tuning.COMMON_FEATURE_COUNT)
            min_errors[i] = min_update / importance if importance > 1e-9 else INFINITY


cdef bint reserve_edges(const Trellis* trellis, TrellisWorkspace* work, double weight, bint replays) noexcept nogil:
    """Plan the step, and allocate the larger rows that it needs. The caller must cancel after a failure too.

    With `replays`, it also makes the room for `update_existing_weights` on the same features, which cannot fail.
    """
    cdef const Graph* graph = &trellis.paths.graph
    cdef const Inputs* inputs = &work.decoding.inputs
    cdef Update* update = &work.update
    cdef Py_ssize_t i, max_hits = 1
    cdef unsigned n, n_chunks = padded(graph.n_edges) // 16
    cdef const Row* row
    cdef bint is_dense, has_room
    for i in range(inputs.n):
        work.reserved_rows[i].block = NULL
        max_hits += min(inputs.rows[i].n, update.n_edges)
    if replays:
        max_hits = max(max_hits, 1 + inputs.n * (tuning.N_RIVALS + 1) * (graph.n_slices + 1))
    if not grow(<void**>&update.hits, &update.hits_capacity, 2 * max_hits):
        return False
    if update.n_edges == 0:
        return True
    kernels.plan_update(update, inputs, 1 / weight)
    for i in range(inputs.n):
        row = inputs.rows[i]
        n = row.n + update.n_new[i]
        # A dense row gets a weight on every edge that learns, so only a row that was not gated may become dense.
        is_dense = row.n_chunks or update.min_errors[i] == 0 and is_worth_dense(n, graph.n_edges)
        has_room = update.highest_edge < 16 * row.n_chunks if is_dense else row_capacity(n) == row_capacity(row.n)
        if not (has_room or row_allocate(work.reserved_rows + i, n, n_chunks if is_dense else 0)):
            return False
    return True


cdef Py_ssize_t commit_edges(Trellis* trellis, TrellisWorkspace* work) noexcept nogil:
    """Take the step, and return by how many bytes the terms' rows grew. Each input must have its own row by now."""
    cdef const Inputs* inputs = &work.decoding.inputs
    cdef Py_ssize_t i, growth = 0
    for i in range(inputs.n):
        if work.reserved_rows[i].block:
            if inputs.rows[i] != &trellis.constant_row:
                growth += row_bytes(work.reserved_rows + i) - row_bytes(inputs.rows[i])
            row_move(inputs.rows[i], work.reserved_rows + i)
    if work.update.n_edges:
        trellis.n_weights += kernels.apply_update(&work.update, inputs)
    clear_update(&work.update)
    return growth


cdef void cancel_edges(TrellisWorkspace* work) noexcept nogil:
    for i in range(work.decoding.inputs.n):
        release(work.reserved_rows[i].block)
    clear_update(&work.update)


cdef void update_existing_weights(Trellis* trellis, Update* update, const Inputs* inputs, double weight) noexcept nogil:
    """Take a step on the selected edges that gives no sparse row a new weight, and so needs no memory."""
    for i in range(inputs.n):
        update.min_errors[i] = INFINITY
    kernels.plan_update(update, inputs, 1 / weight)
    trellis.n_weights += kernels.apply_update(update, inputs)
    clear_update(update)
