# Keeping a model within its budget: a little after each example, or all at once when the budget is set.
#
# Stored examples go first. After that the model visits random features and prunes them at a threshold, whose logarithm
# is the pruning level. A singleton is a feature that has come only once.

cdef enum:
    VISITS_AT_ONCE = 16  # Their cache misses overlap.
    FULLY_SAMPLED_FEATURES = 1 << 12

cdef double MIN_PRUNING_LEVEL = -20, MAX_PRUNING_LEVEL = 80


cdef inline bint is_singleton(const Model* model, const Feature* feature) noexcept nogil:
    """Return whether the feature has come once. Its count is weighted, so the test lies between one and two."""
    return feature.examples < 1.5 * model.context.mean_weight


cdef PruneThresholds thresholds_for(const Model* model, const Feature* feature, double base, size_t n) noexcept nogil:
    """Return lower thresholds for a feature that comes often, and higher ones for one that has long been absent.

    Absence is measured against `n`, the number of features, because a larger model can wait longer.
    """
    base *= sqrt(1 + (model.context.n_examples - feature.last_seen) / <double>n)
    return PruneThresholds(
        weight=min(base / sqrt(feature.examples + 1e-9), 1e38), posting=min(tuning.POSTING_THRESHOLD_SHARE * base, 1e38)
    )


cdef void visit_column(Model* model, size_t index) noexcept nogil:
    """Drop a sparse column that has had few values and has long been absent. Records can bring names without end."""
    cdef const Column* column = column_at(&model.columns, index)
    cdef uint64_t absence = model.context.n_examples - column.last_seen
    cdef bint is_stale = column.text_role != MAIN_TEXT and 4.0 * column.n_values * column.n_values <= absence
    if column.n_axes == 0 and (is_stale or model.features.n == 0):
        features.drop_column(&model.columns, index)
        model.edits += 1


cdef void visit_feature(Model* model, size_t index) noexcept nogil:
    """Prune the feature and adapt the pruning level. While singletons hold too much, only those are dropped, whole."""
    cdef Budget* budget = &model.budget
    cdef const Feature* feature = feature_at(&model.features, index)
    cdef size_t n_features = model.features.n, bytes_before = model.feature_bytes, size = feature_bytes(feature)
    cdef bint is_single = is_singleton(model, feature)
    cdef double shortfall, window = min(budget.max_bytes / 8.0, 262144.0)  # A shortfall of this adds 1 to the level.
    cdef size_t n_averaged = min(n_features, <size_t>1024)
    budget.singleton_bytes += ((size if is_single else 0) - budget.singleton_bytes) / n_averaged + 1e-30
    if budget.singleton_bytes * n_features <= tuning.MAX_SINGLETON_SHARE * bytes_before:
        prune_feature(model, index, thresholds_for(model, feature, exponential(budget.pruning_level), n_features))
        # The level rises if the visit freed less than its target share of the feature, and falls if it freed more.
        shortfall = tuning.FREED_SHARE * size - (<double>bytes_before - model.feature_bytes)
        budget.pruning_level += max(-1.0, min(shortfall / window, 1.0))
        budget.pruning_level = max(MIN_PRUNING_LEVEL, min(budget.pruning_level, MAX_PRUNING_LEVEL))
    elif is_single:
        drop_feature(model, index)
    model.edits += 1
    budget.evictions += n_features - model.features.n


cdef inline bint must_drop_features(const Model* model) noexcept nogil:
    cdef bint has_droppable = model.features.n + model.columns.table.n > model.columns.n_dense
    return has_droppable and model_bytes(model) > model.budget.max_bytes


cdef inline void prefetch_for_pruning(const Model* model, size_t index) noexcept nogil:
    cdef const Feature* feature = feature_at(&model.features, index)
    prefetch_slot(&model.features, key_hash(&feature.key))
    prefetch(feature.terms[0])
    prefetch(feature.row.block)


cdef void visit_at_random(Model* model) noexcept nogil:
    """Visit a few random features and columns, until the model fits. Indices past the features' are columns'."""
    cdef size_t indices[VISITS_AT_ONCE]
    cdef size_t n_features = model.features.n
    for i in range(VISITS_AT_ONCE):
        indices[i] = random_below(&model.context.random_state, n_features + model.columns.table.n)
        if indices[i] < n_features:
            prefetch(feature_at(&model.features, indices[i]))
    for i in range(VISITS_AT_ONCE):
        if indices[i] < n_features:
            prefetch_for_pruning(model, indices[i])
    for i in range(VISITS_AT_ONCE):  # Earlier visits may have shortened either table.
        if indices[i] < model.features.n:
            visit_feature(model, indices[i])
        elif indices[i] >= n_features and indices[i] - n_features < model.columns.table.n:
            visit_column(model, indices[i] - n_features)
        if not must_drop_features(model):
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
    while must_drop_features(model):
        visit_at_random(model)
    model.version += 1


cdef double surviving_singleton_share(const Model* model, double target_bytes) noexcept nogil:
    """Return the share of singletons that `prune_all_features` keeps: their quota, or the room that others leave."""
    cdef double singleton_bytes = 0
    for i in range(model.features.n):
        if is_singleton(model, feature_at(&model.features, i)):
            singleton_bytes += feature_bytes(feature_at(&model.features, i))
    cdef double left_over = target_bytes - (model.feature_bytes - singleton_bytes)
    return min(1.0, max(tuning.MAX_SINGLETON_SHARE * target_bytes, left_over) / max(singleton_bytes, 1.0))


cdef inline bint is_cut_singleton(const Model* model, const Feature* feature, double surviving_share) noexcept nogil:
    """Return whether this is a singleton that goes. Its hash decides, so that the estimate and the cut agree."""
    return is_singleton(model, feature) and mix(key_hash(&feature.key)) >> 11 >= surviving_share * 2.0**53


cdef double bytes_at_level(const Model* model, double level, double surviving_share) noexcept nogil:
    """Estimate the features' size after pruning. The first features are the largest, so the sample thins out later."""
    cdef size_t step, i = 0, n = model.features.n
    cdef double size = 0, base = exponential(level)
    cdef const Feature* feature
    while i < n:
        feature, step = feature_at(&model.features, i), min(1 + i // FULLY_SAMPLED_FEATURES, n - i)
        if not is_cut_singleton(model, feature, surviving_share):
            size += step * <double>pruned_feature_bytes(feature, thresholds_for(model, feature, base, n))
        i += step
    return size


cdef void prune_all_features(Model* model, double target_bytes) noexcept nogil:
    """Find by bisection the level that leaves the features a little more than the target, and apply it in one pass."""
    cdef double level, low = MIN_PRUNING_LEVEL, high = MAX_PRUNING_LEVEL
    cdef double surviving_share = surviving_singleton_share(model, target_bytes)
    cdef size_t end, n = model.features.n
    cdef const Feature* feature
    while high - low > 0.02:
        level = (low + high) / 2
        low, high = (level, high) if bytes_at_level(model, level, surviving_share) > target_bytes else (low, level)
    cdef double base = exponential(low)
    for end in range(n, 0, -1):
        prefetch_for_pruning(model, end - min(end, <size_t>VISITS_AT_ONCE))
        feature = feature_at(&model.features, end - 1)
        if is_cut_singleton(model, feature, surviving_share):
            drop_feature(model, end - 1)
        else:
            prune_feature(model, end - 1, thresholds_for(model, feature, base, n))
    model.budget.pruning_level = max(low, tuning.INITIAL_PRUNING_LEVEL)
    model.budget.evictions += n - model.features.n
    model.edits += 1


cdef void cut_to_budget(Model* model) noexcept nogil:
    """Apply a new budget. A large cut takes one pass, because random visits would meet each feature many times."""
    cdef size_t budget = model.budget.max_bytes
    cdef bint is_large_cut = model_bytes(model) > budget + budget // 8
    drop_stored_examples(model)
    if is_large_cut and must_drop_features(model):
        prune_all_features(model, <double>budget + model.feature_bytes - model_bytes(model))
    keep_within_budget(model)
    if is_large_cut:
        compact(model)
