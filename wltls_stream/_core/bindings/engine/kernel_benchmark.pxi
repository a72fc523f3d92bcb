# Times each kernel on its own, for the benchmark that compares the instruction sets.

cdef tuple KERNEL_NAMES = (
    "margins", "costs", "Viterbi", "search", "AROW", "pair features", "softmax", "reranker step"
)


cdef void run_kernel(int which, Model* model, Workspace* work, SoftmaxRanker* ranker) noexcept nogil:
    """Run the kernel with that index in KERNEL_NAMES. The updates take tiny steps, so every repeat does equal work."""
    cdef Decoding* decoding = &work.trellis.decoding
    cdef Py_ssize_t n_paths = min(decoding.n_ranked, tuning.N_RIVALS + 1)
    if which == 0:
        trellis.find_margins(&model.trellis, decoding, work.capacity.edges)
    elif which == 1:
        kernels.edge_losses(model.trellis.loss, decoding.margins, &model.trellis.paths, decoding.costs)
    elif which == 2:
        kernels.viterbi(&decoding.search)
    elif which == 3:
        kernels.find_cheapest(&decoding.search, min(core.learning_depth(model, work), model.context.classes.n), False)
    elif which == 4:
        trellis.select_edges(&model.trellis, &work.trellis, decoding.margins, decoding.paths, 1, n_paths)
        trellis.update_existing_weights(&model.trellis, &work.trellis.update, &decoding.inputs, 1e-12)
    elif which == 5:
        kernels.term_features(&work.rerank.terms, &work.rerank.shortlist, NULL)
    elif which == 6:
        kernels.softmax_scores(ranker, &work.rerank.shortlist)
    else:
        kernels.softmax_step(ranker, &work.rerank.shortlist, 0, 1e-3, 1)


def time_kernels(Engine engine, x, int repeats):
    """Return each kernel's nanoseconds for one call. It changes the model a little, and does not take the lock."""
    cdef Model* model = &engine.model
    cdef Call call = engine.call_on(x, WRITING)
    cdef SoftmaxRanker ranker = model.reranker.by_terms
    cdef int which, _repeat
    if not (model.context.classes.n and model.settings.rerank) or engine.loss.costs_of is not None:
        raise ValueError("this needs a trained model with the reranker and a built-in loss")
    engine.ensure_forward(call, 1)
    core.make_shortlist(model, &call.work)
    core.score_given_classes(model, &call.work, call.work.rerank.shortlist.n)  # This scores them all by all terms.
    # No edge is selected yet, so this only allocates the working memory of an update.
    cdef bint is_reserved = trellis.reserve_edges(&model.trellis, &call.work.trellis, 1, True)
    trellis.cancel_edges(&call.work.trellis)
    if not is_reserved:
        raise MemoryError
    times = {}
    for which in range(len(KERNEL_NAMES)):
        start = time.perf_counter_ns()
        for _repeat in range(repeats):
            run_kernel(which, model, &call.work, &ranker)
        times[KERNEL_NAMES[which]] = (time.perf_counter_ns() - start) / repeats
    model.version += 1
    return times
