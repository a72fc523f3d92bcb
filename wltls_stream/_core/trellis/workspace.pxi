# The sizes of the arrays in the trellis's workspace.

cdef void lay_out_viterbi(Search* search, Arena* arena, const Graph* graph) noexcept nogil:
    for depth in range(graph.n_slices):
        search.exit_costs[depth] = <float*>take(arena, padded(graph.width), 4)
        search.onward_costs[depth] = <float*>take(arena, padded(graph.width), 4)


cdef void lay_out_candidates(Search* search, Arena* arena, const Graph* graph, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t batch = batch_limit(k) + 16, children = batch * graph.width
    search.batch = take_candidates(arena, batch)
    for depth in range(graph.n_slices - 1):
        search.frontiers[depth] = take_candidates(arena, min(children, graph.slices[depth].prefixes))
    search.found = take_candidates(arena, min(k + children, path_bound(graph)))
    lay_out_sorter(&search.sorter, arena, min(k + children, path_bound(graph)))


cdef void lay_out_decoding(Decoding* decoding, Arena* arena, const Graph* graph, size_t n, size_t k) noexcept nogil:
    """Make room for n features and a ranking of k classes."""
    decoding.inputs.rows = <Row**>take(arena, n, sizeof(Row*))
    decoding.inputs.values = <float*>take_with_slack(arena, n, 4)
    decoding.inputs.counts = <float*>take(arena, n, 4)
    decoding.inputs.terms = <int32_t*>take(arena, n, 4)
    decoding.inputs.dense_rows = <const Row**>take_with_slack(arena, n, sizeof(Row*))
    decoding.inputs.dense_values = <float*>take_with_slack(arena, n, 4)
    decoding.margins = <float*>take(arena, padded(graph.n_edges), 4)
    decoding.costs = <float*>take_with_slack(arena, padded(graph.n_edges), 4)
    decoding.classes = <int32_t*>take(arena, k, 4)
    decoding.paths = <int32_t*>take(arena, k, 4)
    lay_out_viterbi(&decoding.search, arena, graph)


cdef void lay_out_update(Update* update, Arena* arena, size_t n_edges, size_t n_features) noexcept nogil:
    # The lists of edges and chunks are filled without a branch, which writes one item past their end.
    update.edges = <int32_t*>take(arena, n_edges + 1, 4)
    update.chunks = <int32_t*>take(arena, n_edges // 16 + 1, 4)
    update.residuals = <float*>take_with_slack(arena, n_edges, 4)
    update.new_variances = <double*>take(arena, n_edges, 8)
    update.is_chunk_listed = <uint8_t*>take(arena, n_edges // 16, 1)
    update.errors = <float*>take(arena, n_edges, 4)
    update.is_learning = <uint8_t*>take(arena, n_edges, 1)
    update.steps = <float*>take(arena, n_edges, 4)
    update.rates = <float*>take(arena, n_edges, 4)
    update.dense_variances = <float*>take(arena, n_edges, 4)
    update.variance_changes = <double*>take(arena, n_edges, 8)
    update.last_input = <int32_t*>take(arena, n_edges, 4)
    update.min_errors = <float*>take(arena, n_features, 4)
    update.n_hits = <int32_t*>take(arena, n_features, 4)
    update.n_new = <int32_t*>take(arena, n_features, 4)


cdef void lay_out_trellis(
    TrellisWorkspace* work, Arena* arena, const Graph* graph, Capacity capacity, bint replays
) noexcept nogil:
    # The three searches share their lists of candidates, because each one's result is read before the next begins.
    lay_out_candidates(&work.decoding.search, arena, graph, capacity.classes)
    work.free_path_search = work.replayed.search = work.decoding.search
    lay_out_decoding(&work.decoding, arena, graph, capacity.features, capacity.classes)
    lay_out_update(&work.update, arena, padded(graph.n_edges), capacity.features)
    work.is_on_path = <uint8_t*>take(arena, graph.n_edges, 1)
    work.reserved_rows = <Row*>take(arena, capacity.features, sizeof(Row))
    work.free_path_costs = <float*>take_with_slack(arena, padded(graph.n_edges), 4)
    lay_out_viterbi(&work.free_path_search, arena, graph)
    if replays:
        lay_out_decoding(&work.replayed, arena, graph, capacity.features, tuning.N_RIVALS + 1)
