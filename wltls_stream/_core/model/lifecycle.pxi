# Making a model, its size, and freeing it.

cdef enum:  # The budget counts fixed sizes, so that a new field in a struct prunes no saved model.
    MODEL_BYTES = 3808
    FIRST_STAGE_BYTES = 2432
    CLASS_BYTES = 200  # This covers a class's record, its spare capacity, and a short label.


cdef Status model_init(Model* model, Settings settings, uint64_t seed) noexcept nogil:
    """Set up a zeroed model."""
    model.settings, model.version = settings, 1
    model.context.is_multilabel, model.context.has_reranker = settings.is_multilabel, settings.rerank > 0
    model.context.random_state = seed
    model.trellis.is_paper, model.trellis.assignment = settings.paper_classes > 0, settings.assignment
    model.scaling = TIMES_IDF if settings.is_raw else LOG_TIMES_IDF if settings.idf else UNIT_LENGTH
    model.method.splits_signs = model.context.has_reranker
    model.method.text_rules, model.method.squares_votes = features.SECOND_TEXT_RULES, settings.is_multilabel
    if model.trellis.is_paper:
        model.scaling = NO_SCALING
    elif settings.rerank >= tuning.MIN_TWO_STAGE_LENGTH and not settings.is_multilabel:
        model.method.max_trellis_terms, model.method.max_finalists = tuning.MAX_TRELLIS_TERMS, MAX_FINALISTS
    model.budget.pruning_level = tuning.INITIAL_PRUNING_LEVEL
    stream.stream_init(&model.stream)
    if not trellis.graph_init(&model.trellis.paths.graph, settings.width, settings.paper_classes):
        return NO_FREE_PATH
    return DONE if rerank.reranker_init(&model.reranker, &model.context) else NO_MEMORY


cdef inline TermRecord* term_at(const Model* model, size_t index) noexcept nogil:
    return term_record_at(&model.reranker.terms, index)


cdef inline size_t n_terms(const Model* model) noexcept nogil:
    return model.reranker.terms.n


cdef inline void release_blocks(TermRecord* record) noexcept nogil:
    if block_of(record):
        release(block_of(record).row.block)
        release(block_of(record))


cdef void model_free(Model* model) noexcept nogil:
    for i in range(n_terms(model)):
        release_blocks(term_at(model, i))
    table_free(&model.reranker.terms)
    features.columns_free(&model.columns)
    trellis.trellis_free(&model.trellis)
    rerank.reranker_free(&model.reranker)
    dense.index_free(&model.dense)
    stream.stream_free(&model.stream)
    release(model.context.classes.records)


cdef inline Growth no_growth() noexcept nogil:
    return Growth(axes=0, column_bytes=0)


cdef size_t min_bytes(const Model* model, const Graph* graph, int32_t n_classes, Growth growth) noexcept nogil:
    """Return what the budget can never drop, if the model had that graph, so many class ids, and those new axes."""
    cdef size_t fixed = MODEL_BYTES + (FIRST_STAGE_BYTES if model.method.max_finalists else 0)
    if n_classes == 0 and not model.settings.is_multilabel:  # A tagger can learn examples before it has a class.
        return fixed
    cdef size_t n_axes = model.dense.n_axes + growth.axes, n_tables = 2 if model.settings.is_raw else 1
    return (
        fixed + n_tables * SPARE_BYTES + <size_t>n_classes * CLASS_BYTES + trellis.trellis_bytes(graph)
        + rerank.reranker_bytes(&model.reranker, n_axes > 0) + dense.index_bytes(n_axes, n_classes)
        + model.columns.dense_bytes + growth.column_bytes
    )


cdef size_t model_bytes(const Model* model) noexcept nogil:
    """Return an upper bound that follows from the saved state alone, so that a budget acts the same after a restart."""
    cdef size_t examples = stream.stream_bytes(&model.stream) + model.dense.exemplar_bytes
    cdef size_t droppable = model.term_bytes + model.columns.sparse_bytes + examples
    return min_bytes(model, &model.trellis.paths.graph, model.context.classes.id_bound, no_growth()) + droppable


cdef size_t stream_allowance(const Model* model) noexcept nogil:
    """Return the bytes that the fingerprints may take. The held-out examples may take as many again."""
    cdef size_t budget = model.budget.max_bytes
    if not budget:
        return <size_t>-1
    cdef int32_t n_classes = max(model.context.classes.id_bound, 1)
    cdef size_t fixed = min_bytes(model, &model.trellis.paths.graph, n_classes, no_growth())
    return (budget - min(fixed, budget)) // tuning.STREAM_BUDGET_PARTS
