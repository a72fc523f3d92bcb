# What follows the search. The shortlist has the best classes of the trellis and of the dense index, and a
# few that those would overlook. The reranker then scores it.

cdef inline bint is_listed_from(const Shortlist* shortlist, Py_ssize_t first, int32_t class_id) noexcept nogil:
    """Return whether the class is listed at position `first` or later."""
    cdef bint found = False
    for i in range(first, shortlist.n):
        found |= shortlist.classes[i] == class_id
    return found


cdef void list_prior_classes(const Model* model, Workspace* work, Py_ssize_t length) noexcept nogil:
    """List the latest class, the example's earlier labels and the frequent tags, up to a total of `length`."""
    cdef Shortlist* shortlist = &work.rerank.shortlist
    cdef Py_ssize_t n_frequent
    # The latest class is listed so that a correction always shows in the next prediction.
    add_to_shortlist(shortlist, stream.latest_class(&model.stream), length)
    if work.rerank.hints.n:
        rerank.add_hinted_classes(&work.rerank, length)
    if model.settings.is_multilabel and shortlist.n < length:
        n_frequent = length // tuning.POSITIONS_PER_FREQUENT_TAG + <Py_ssize_t>model.stream.results.mean_tags
        rerank.add_frequent_tags(&model.reranker, shortlist, n_frequent, length)


cdef void list_by_terms(const Model* model, Workspace* work) noexcept nogil:
    """List the trellis's best, the prior classes, the classes that rare terms vote for, and the trellis's next best."""
    cdef const int32_t* ranking = work.trellis.decoding.classes
    cdef Shortlist* shortlist = &work.rerank.shortlist
    cdef Py_ssize_t length = min(shortlist_length(model), model.context.classes.n), n_best = n_trellis_positions(model)
    shortlist.n = n_best if model.context.classes.n > length else length
    memcpy(shortlist.classes, ranking, 4 * shortlist.n)
    list_prior_classes(model, work, length)
    if shortlist.n < length:
        max_voted = length // 2 if has_narrow_search(model) else length
        rerank.add_voted_classes(&work.rerank, &model.context, min(length, shortlist.n + max_voted))
    cdef Py_ssize_t rank = n_best, depth = learning_depth(model, work)
    while shortlist.n < length and rank < depth:
        shortlist.classes[shortlist.n] = ranking[rank]
        shortlist.n += not is_listed_from(shortlist, n_best, ranking[rank])
        rank += 1


cdef void list_neighbors_alone(const Model* model, Workspace* work) noexcept nogil:
    work.rerank.shortlist.n = min(n_vector_positions(model), model.context.classes.n)
    memcpy(work.rerank.shortlist.classes, work.dense.neighbors, 4 * work.rerank.shortlist.n)


cdef void list_by_vector(const Model* model, Workspace* work) noexcept nogil:
    """Add the classes that are near the example's vector. For a vector alone, they start the shortlist."""
    cdef Py_ssize_t i, n_classes = model.context.classes.n
    dense.find_neighbors(&model.dense, &work.dense, &model.context, &work.dense.direction, n_vector_positions(model))
    if is_vector_alone(work):
        list_neighbors_alone(model, work)
        list_prior_classes(model, work, shortlist_length(model))
    elif work.rerank.shortlist.n < n_classes:
        for i in range(min(n_vector_positions(model), n_classes)):
            add_to_shortlist(&work.rerank.shortlist, work.dense.neighbors[i], n_classes)


cdef void write_cost_features(const Model* model, Workspace* work, bint is_trellis_order) noexcept nogil:
    """Without the reranker, describe each listed class by how much more its path costs than the cheapest listed one."""
    cdef Shortlist* shortlist = &work.rerank.shortlist
    cdef double excess, cheapest = 1e300, max_excess = 1e4
    cdef float found_excess
    if is_trellis_order and not model.settings.is_multilabel:  # The search has left those very costs.
        for i in range(shortlist.n):
            memcpy(&found_excess, work.trellis.decoding.search.found.costs + i, 4)
            shortlist.features[pair.PATH_SCORE][i] = -min(found_excess, <float>max_excess)
        return
    for i in range(shortlist.n):
        cheapest = min(cheapest, class_path_cost(model, work, shortlist.classes[i]))
    for i in range(padded(shortlist.n)):
        excess = min(class_path_cost(model, work, shortlist.classes[i]) - cheapest, max_excess)
        if model.settings.is_multilabel:
            shortlist.features[pair.LOG_EXCESS_COST][i] = 1 + excess
        else:
            shortlist.features[pair.PATH_SCORE][i] = -excess


cdef inline void score_by(const Model* model, Workspace* work, Shortlist* shortlist) noexcept nogil:
    cdef double usual_log_count = model.stream.class_sizes.usual_log_count
    rerank.score_shortlist(&model.reranker, &work.rerank, shortlist, &model.context, usual_log_count)


cdef void score_by_terms(const Model* model, Workspace* work, bint is_trellis_order) noexcept nogil:
    """Score the shortlist. With `is_trellis_order`, neither a vector nor the caller has listed a class.

    A first stage could drop such a class, so it runs only then.
    """
    cdef Shortlist* shortlist = &work.rerank.shortlist
    cdef bint has_first_stage = is_trellis_order and not needs_wide_search(model, work)
    cdef Py_ssize_t max_finalists = model.method.max_finalists if has_first_stage else 0
    if model.context.has_reranker or model.settings.is_multilabel:  # Their first feature is the path's mean margin.
        trellis.mean_margins(
            &model.trellis, &work.trellis.decoding, &model.context, shortlist.classes, padded(shortlist.n),
            shortlist.features[0],
        )
    if model.context.has_reranker:
        usual_log_count = model.stream.class_sizes.usual_log_count
        rerank.score_by_terms(&model.reranker, &work.rerank, &model.context, usual_log_count, max_finalists)
    else:
        write_cost_features(model, work, is_trellis_order)
        score_by(model, work, shortlist)


cdef void score_listed(const Model* model, Workspace* work, bint is_trellis_order) noexcept nogil:
    """Score the shortlist by the example's terms, by its vector, or by both, and turn that into probabilities."""
    rerank.start_scoring(&work.rerank)
    if not is_vector_alone(work):
        score_by_terms(model, work, is_trellis_order)
    if work.dense.is_present:
        dense.find_vector_features(
            &model.dense, &work.dense, &model.context, &work.dense.direction, &work.rerank.by_vector,
            ExemplarRef(class_id=NO_CLASS, slot=-1),
        )
        score_by(model, work, &work.rerank.by_vector)
        if work.rerank.terms.n_unknown < work.example.n:  # Terms that are all unknown add nothing to the vector.
            score_by(model, work, &work.rerank.by_both)
    model.reranker.head.find_probabilities(&work.rerank, &model.context)


cdef bint has_rare_feature(const Model* model, const ExampleTerms* terms) noexcept nogil:
    """Return whether at most half of all examples have had one of this example's features, with either sign."""
    cdef double half = model.context.effective_examples / 2
    cdef const TermRecord* opposite = NULL
    for i in range(terms.n - 1, -1, -1):  # The rare terms come last.
        if terms.counts[i] > half:
            continue
        if model.method.splits_signs:
            opposite = find_term_record(&model.reranker.terms, terms.hashes[terms.entry_of_term[i]] ^ 1)
        if opposite == NULL or terms.counts[i] + count_of_record(opposite) <= half:
            return True
    return half == 0


cdef inline void start_reranking(const Model* model, Workspace* work) noexcept nogil:
    cdef bint has_rare = has_rare_feature(model, &work.rerank.terms)
    stream.fingerprint_example(&model.stream, &work.stream, &work.featuriser, &work.example, has_rare, &work.dense)
    if model.context.has_reranker:
        kernels.find_factors(&work.rerank.terms)


cdef void make_shortlist(const Model* model, Workspace* work) noexcept nogil:
    """List and score the likely classes, unless that has been done for this example."""
    if work.rerank.shortlist.n:
        return
    start_reranking(model, work)
    if not is_vector_alone(work):
        rank_by_trellis(model, work, learning_depth(model, work))
    stream.find_hints(&model.stream, &work.stream, &model.context, &work.rerank.hints)
    if model.context.classes.n == 0:
        return
    if not is_vector_alone(work):
        list_by_terms(model, work)
    if work.dense.is_present:
        list_by_vector(model, work)
    score_listed(model, work, not work.dense.is_present)


cdef bint score_given_classes(const Model* model, Workspace* work, Py_ssize_t n) noexcept nogil:
    """Score the n classes that the caller has put on the shortlist. It must empty that before anything is learned."""
    if not reserve_lists(model, work, n):
        return False
    work.rerank.shortlist.n = n
    start_reranking(model, work)
    stream.find_hints(&model.stream, &work.stream, &model.context, &work.rerank.hints)
    score_listed(model, work, False)
    return True
