# Keeping a model within its budget: a little after each example, or all at once when the budget is set.
#
# Stored examples go first. After that the model visits random terms and prunes them at a threshold, whose logarithm
# is the pruning level. A singleton is a term that has come only once.

cdef enum:
    VISITS_AT_ONCE = 16  # Their cache misses overlap.
    FULLY_SAMPLED_TERMS = 1 << 12

cdef double MIN_PRUNING_LEVEL = -20, MAX_PRUNING_LEVEL = 80


cdef inline bint came_once(const TermRecord* record) noexcept nogil:
    """Return whether the term has come once. Duplicates and forgetting leave its count a little off."""
    return count_of_record(record) < 1.5


cdef PruneThresholds thresholds_for(const Model* model, const TermRecord* record, double base, size_t n) noexcept nogil:
    """Return lower thresholds for a term that comes often, and higher ones for one that has long been absent.

    Absence is measured against `n`, the number of terms, because a larger model can wait longer. A term without a
    block does not know when it came.
    """
    cdef const Term* term = block_of(record)
    cdef double absence = <uint32_t>(model.context.n_examples - term.last_seen) if term else n
    base *= sqrt(1 + absence / n)
    return PruneThresholds(
        weight=min(base / sqrt(count_of_record(record) + 1e-9), 1e38),
        posting=min(tuning.POSTING_THRESHOLD_SHARE * base, 1e38),
    )


cdef void visit_column(Model* model, size_t index) noexcept nogil:
    """Drop a sparse column that has had few values and has long been absent. Records can bring names without end."""
    cdef const Column* column = column_at(&model.columns, index)
    cdef uint64_t absence = model.context.n_examples - column.last_seen
    cdef bint is_stale = column.text_role != MAIN_TEXT and 4.0 * column.n_values * column.n_values <= absence
    if column.n_axes == 0 and (is_stale or n_terms(model) == 0):
        features.drop_column(&model.columns, index)
        model.edits += 1


cdef void visit_term(Model* model, size_t index) noexcept nogil:
    """Prune the term and adapt the pruning level. While singletons hold too much, only those are dropped, whole."""
    cdef Budget* budget = &model.budget
    cdef const TermRecord* record = term_at(model, index)
    cdef size_t n = n_terms(model), bytes_before = model.term_bytes, size = term_record_bytes(record)
    cdef bint is_single = came_once(record)
    cdef double shortfall, window = min(budget.max_bytes / 8.0, 262144.0)  # A shortfall of this adds 1 to the level.
    cdef size_t n_averaged = min(n, <size_t>1024)
    budget.singleton_bytes += ((size if is_single else 0) - budget.singleton_bytes) / n_averaged + 1e-30
    if budget.singleton_bytes * n <= tuning.MAX_SINGLETON_SHARE * bytes_before:
        prune_term(model, index, thresholds_for(model, record, exponential(budget.pruning_level), n))
        # The level rises if the visit freed less than its target share of the term, and falls if it freed more.
        shortfall = tuning.FREED_SHARE * size - (<double>bytes_before - model.term_bytes)
        budget.pruning_level += max(-1.0, min(shortfall / window, 1.0))
        budget.pruning_level = max(MIN_PRUNING_LEVEL, min(budget.pruning_level, MAX_PRUNING_LEVEL))
    elif is_single:
        drop_term(model, index)
    model.edits += 1
    budget.evictions += n - n_terms(model)


cdef inline bint must_drop_terms(const Model* model) noexcept nogil:
    cdef bint has_droppable = n_terms(model) + model.columns.table.n > model.columns.n_dense
    return has_droppable and model_bytes(model) > model.budget.max_bytes


cdef inline void prefetch_for_pruning(const Model* model, size_t index) noexcept nogil:
    cdef const TermRecord* record = term_at(model, index)
    cdef const HashTable* table = &model.reranker.terms
    prefetch(table.index.slots + home_slot(&table.index, scramble(table, record.hash)))
    prefetch(block_of(record))


cdef void visit_at_random(Model* model) noexcept nogil:
    """Visit a few random terms and columns, until the model fits. Indices past the terms' are columns'."""
    cdef size_t indices[VISITS_AT_ONCE]
    cdef size_t n = n_terms(model)
    for i in range(VISITS_AT_ONCE):
        indices[i] = random_below(&model.context.random_state, n + model.columns.table.n)
        if indices[i] < n:
            prefetch(term_at(model, indices[i]))
    for i in range(VISITS_AT_ONCE):
        if indices[i] < n:
            prefetch_for_pruning(model, indices[i])
    for i in range(VISITS_AT_ONCE):  # Earlier visits may have shortened either table.
        if indices[i] < n_terms(model):
            visit_term(model, indices[i])
        elif indices[i] >= n and indices[i] - n < model.columns.table.n:
            visit_column(model, indices[i] - n)
        if not must_drop_terms(model):
            return


cdef void drop_stored_examples(Model* model) noexcept nogil:
    """Shrink the fingerprints and the holdout to their allowance, and drop exemplars until the model fits."""
    cdef size_t before = model.dense.n_exemplars
    cdef double memory = tuning.VECTOR_RANKER_MEMORY
    stream.stream_shrink(&model.stream, stream_allowance(model), &model.context.random_state)
    while model.dense.n_exemplars and model_bytes(model) > model.budget.max_bytes:
        dense.drop_random_exemplar(&model.dense, &model.context.random_state)
    if model.dense.n_exemplars < before:  # The vector's pair features have changed, so their ranker must learn again.
        model.edits += 1
        rerank.inflate_covariance(&model.reranker, BY_VECTOR, (model.dense.n_exemplars + memory) / (before + memory))


cdef void keep_within_budget(Model* model) noexcept nogil:
    drop_stored_examples(model)
    while must_drop_terms(model):
        visit_at_random(model)
    model.version += 1


cdef double surviving_singleton_share(const Model* model, double target_bytes) noexcept nogil:
    """Return the share of singletons that `prune_all_terms` keeps: their quota, or the room that others leave."""
    cdef double singleton_bytes = 0
    for i in range(n_terms(model)):
        if came_once(term_at(model, i)):
            singleton_bytes += term_record_bytes(term_at(model, i))
    cdef double left_over = target_bytes - (model.term_bytes - singleton_bytes)
    return min(1.0, max(tuning.MAX_SINGLETON_SHARE * target_bytes, left_over) / max(singleton_bytes, 1.0))


cdef inline bint is_cut_singleton(const TermRecord* record, double surviving_share) noexcept nogil:
    """Return whether this is a singleton that goes. Its hash decides, so that the estimate and the cut agree."""
    return came_once(record) and mix(record.hash) >> 11 >= surviving_share * 2.0**53


cdef double bytes_at_level(const Model* model, double level, double surviving_share) noexcept nogil:
    """Estimate the terms' size after pruning. The first terms are the largest, so the sample thins out later."""
    cdef size_t step, i = 0, n = n_terms(model)
    cdef double size = 0, base = exponential(level)
    cdef const TermRecord* record
    while i < n:
        record, step = term_at(model, i), min(1 + i // FULLY_SAMPLED_TERMS, n - i)
        if not is_cut_singleton(record, surviving_share):
            size += step * <double>pruned_bytes(record, thresholds_for(model, record, base, n))
        i += step
    return size


cdef void prune_all_terms(Model* model, double target_bytes) noexcept nogil:
    """Find by bisection the level that leaves the terms a little more than the target, and apply it in one pass."""
    cdef double level, low = MIN_PRUNING_LEVEL, high = MAX_PRUNING_LEVEL
    cdef double surviving_share = surviving_singleton_share(model, target_bytes)
    cdef size_t end, n = n_terms(model)
    cdef const TermRecord* record
    while high - low > 0.02:
        level = (low + high) / 2
        low, high = (level, high) if bytes_at_level(model, level, surviving_share) > target_bytes else (low, level)
    cdef double base = exponential(low)
    for end in range(n, 0, -1):
        prefetch_for_pruning(model, end - min(end, <size_t>VISITS_AT_ONCE))
        record = term_at(model, end - 1)
        if is_cut_singleton(record, surviving_share):
            drop_term(model, end - 1)
        else:
            prune_term(model, end - 1, thresholds_for(model, record, base, n))
    model.budget.pruning_level = max(low, tuning.INITIAL_PRUNING_LEVEL)
    model.budget.evictions += n - n_terms(model)
    model.edits += 1


cdef void cut_to_budget(Model* model) noexcept nogil:
    """Apply a new budget. A large cut takes one pass, because random visits would meet each feature many times."""
    cdef size_t budget = model.budget.max_bytes
    cdef bint is_large_cut = model_bytes(model) > budget + budget // 8
    drop_stored_examples(model)
    if is_large_cut and must_drop_terms(model):
        prune_all_terms(model, <double>budget + model.term_bytes - model_bytes(model))
    keep_within_budget(model)
    if is_large_cut:
        compact(model)
