# The search: from an example to the edges' costs, and to its direction if it has a vector.

cdef void look_up_terms(const Model* model, Workspace* work) noexcept nogil:
    cdef bint weighs_sentences = model.scaling == TIMES_IDF and model.method.text_rules != features.FIRST_TEXT_RULES
    work.rerank.votes.squares_votes = model.method.squares_votes
    kernels.look_up_terms(
        &model.reranker.terms, &work.example, &model.context,
        TIMES_FOCUS_AND_IDF if weighs_sentences else model.scaling, model.method.splits_signs, &work.rerank.terms,
    )


cdef void find_edge_margins(const Model* model, Workspace* work) noexcept nogil:
    """Choose the inputs of the edges from the example's terms, append the constant feature, and write the margins."""
    cdef Inputs* inputs = &work.trellis.decoding.inputs
    cdef const ExampleTerms* terms = &work.rerank.terms
    kernels.select_inputs(terms, &work.example, model.method.max_trellis_terms, has_votes(model), inputs)
    if not model.trellis.is_paper:
        inputs.rows[inputs.n], inputs.values[inputs.n] = <Row*>&model.trellis.constant_row, terms.constant
        inputs.n += 1
    trellis.find_margins(&model.trellis, &work.trellis.decoding, work.capacity.edges)


cdef inline Py_ssize_t n_term_inputs(const Model* model, const Workspace* work) noexcept nogil:
    """Return how many of the edges' inputs are terms, which all are but the constant feature."""
    return max(work.trellis.decoding.inputs.n - (not model.trellis.is_paper), 0)


cdef double count_of_feature(const void* source, uint64_t hashed) noexcept nogil:
    cdef const TermRecord* record = find_term_record(<const HashTable*>source, term_hash(hashed, False))
    return count_of_record(record) if record and not is_empty(record) else -1


cdef Status featurise_record(const Model* model, Workspace* work) noexcept nogil:
    # The dense index can take numbers over from the features once it is past its trial and has seen most examples.
    cdef uint64_t n_dense = model.dense.n_examples
    cdef bint trusts_dense_index = n_dense >= tuning.NUMBER_TRIAL_EXAMPLES and 2 * n_dense > model.context.n_examples
    # A tagger gets no crosses. Most are noise, and in a label run its ranker cannot learn to ignore them.
    cdef bint crosses_numbers = not model.settings.is_multilabel
    cdef FeaturiseStatus status = features.featurise(
        &work.featuriser, &model.columns, FeatureCounts(count_of=count_of_feature, source=&model.reranker.terms),
        model.settings.string_kind, <features.TextRules>model.method.text_rules, trusts_dense_index, crosses_numbers,
        &work.example,
    )
    return DONE if status == FEATURISED else WRONG_TYPE if status == DOES_NOT_FIT else NO_MEMORY


cdef Status forward(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Take the workspace's sealed example, or its record, as far as the search, with room to find k classes."""
    cdef Decoding* decoding = &work.trellis.decoding
    cdef Status status = featurise_record(model, work) if model.settings.is_raw else DONE
    if status != DONE:
        return status
    if not reserve_workspace(model, work, k):
        return NO_MEMORY
    look_up_terms(model, work)
    if not reserve_lists(model, work, longest_shortlist(model)):
        return NO_MEMORY
    work.dense.is_present = work.featuriser.n_dense > 0
    if work.dense.is_present:
        dense.read_vector(&model.dense, &work.dense, &work.featuriser)
    if is_vector_alone(work):  # The edges score nothing, but a new class still needs margins to choose its path by.
        decoding.inputs.n = decoding.n_ranked = 0
        memset(decoding.margins, 0, 4 * padded(work.capacity.edges))
        return DONE
    find_edge_margins(model, work)
    cdef bint has_costs = trellis.find_costs(&model.trellis, decoding, model.trellis.loss, &work.trellis.custom_loss)
    return DONE if has_costs else LOSS_RAISED


cdef inline void rank_by_trellis(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    trellis.rank_classes(&model.trellis, &work.trellis.decoding, &model.context, k)


cdef inline double class_path_cost(const Model* model, const Workspace* work, int32_t class_id) noexcept nogil:
    return trellis.path_cost(&model.trellis, &work.trellis.decoding, model.context.classes.records[class_id].path)


cdef const int32_t* search_ranking(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil:
    """Return at least the k best classes by the trellis, or by the dense index for a vector alone."""
    if is_vector_alone(work):
        return dense.rank_by_vector(&model.dense, &work.dense, &model.context, k)
    rank_by_trellis(model, work, k)
    return work.trellis.decoding.classes


cdef double search_cost(const Model* model, const Workspace* work, int32_t class_id) noexcept nogil:
    """Return a number that orders the classes as `search_ranking` does."""
    if is_vector_alone(work):
        return dense.vector_cost(&model.dense, &work.dense, class_id)
    return class_path_cost(model, work, class_id)
