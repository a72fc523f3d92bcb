# Learning from other examples than the present one, when the plan asks for it. All of this runs after the commit, so it
# must not fail: it makes no new weights, and it uses the exponential loss because one in Python could raise.

cdef void replay_random_class(Model* model, Workspace* work, double weight) noexcept nogil:
    """Teach the edges a random other class again, so that the present example does not push it out.

    The replayed example is that class's postings on the present example's inputs, which have just been changed.
    """
    cdef Context* context = &model.context
    cdef int32_t other = random_below(&context.random_state, context.classes.id_bound)
    cdef const Class* record = context.classes.records + other
    cdef double norm = sqrt(record.totals.squares) * count_decay(&context.clock, record.epoch, record.totals.examples)
    cdef Decoding* decoding = &work.trellis.replayed
    cdef Py_ssize_t i, n = 0
    cdef const Inputs* present = &work.trellis.decoding.inputs
    cdef const ExampleTerms* terms = &work.rerank.terms
    cdef const uint32_t* posting
    cdef double value
    if other == stream.latest_class(&model.stream) or record.path == NO_PATH or norm < 1e-9:
        return
    for i in range(n_term_inputs(model, work)):
        posting = record_find(terms.records[present.terms[i]], other)
        if posting == NULL or present.values[i] == 0 or terms.blocks[present.terms[i]] == &terms.no_block:
            continue
        value = sum_in(posting[0]) / norm * present.values[i] / fabsf(terms.values[present.terms[i]])
        decoding.inputs.rows[n] = present.rows[i]
        decoding.inputs.values[n] = tuning.REPLAYED_FEATURE_SCALE * max(-1.0, min(value, 1.0))
        n += value * value > 1e-18
    if n == 0:
        return
    decoding.inputs.rows[n], decoding.inputs.values[n] = &model.trellis.constant_row, tuning.REPLAYED_CONSTANT_FEATURE
    decoding.inputs.n = n + 1
    trellis.find_margins(&model.trellis, decoding, model.trellis.paths.graph.n_edges)
    trellis.find_costs(&model.trellis, decoding, EXPONENTIAL, NULL)
    trellis.rank_classes(&model.trellis, decoding, context, tuning.N_RIVALS + 1)
    select_replayed_edges(model, work, record.path)
    trellis.update_existing_weights(
        &model.trellis, &work.trellis.update, &decoding.inputs, tuning.REPLAY_WEIGHT * min(weight, 1.0)
    )


cdef void select_replayed_edges(const Model* model, Workspace* work, int32_t path) noexcept nogil:
    """Select the edges of the replayed class's path and of the best other paths."""
    cdef const Decoding* decoding = &work.trellis.replayed
    cdef int32_t paths[MAX_SELECTED_PATHS]
    cdef Py_ssize_t i, n = 1
    paths[0] = path
    for i in range(decoding.n_ranked):
        paths[n] = decoding.paths[i]
        n += decoding.paths[i] != path and n <= tuning.N_RIVALS
    trellis.select_edges(&model.trellis, &work.trellis, decoding.margins, paths, 1, n)


cdef void update_rankers_alone(Model* model, Workspace* work, int32_t class_id, Py_ssize_t position) noexcept nogil:
    """Teach the rankers that have just scored a held-out example of that class, and nothing else."""
    cdef Label label = Label(class_id=class_id, position=position, is_new=False, error=0)
    cdef LabelSet labels = LabelSet(labels=&label, n=1, targets=work.labels.targets)
    cdef RerankPlan plan
    memset(&plan, 0, sizeof(RerankPlan))
    plan.updates_rankers, plan.lr = True, 1
    model.reranker.head.update(&model.reranker, &work.rerank, &labels, &model.context, &plan)


cdef void leave_out_posting(UndoRecord* undo, ClassTotals* totals, double added, double count) noexcept nogil:
    """Take the held-out example out of one term. `added` is what it added to its class's posting there."""
    cdef Term* term = undo.block
    cdef double before = sum_in(undo.value), left = before - added if before > 1.02 * added else 0  # A sum is rounded.
    undo.address[0] = pack_value(left, weight_in(undo.value), 0x8000) if left else 0
    totals.sum = max(totals.sum - (before - left), 0.0)
    totals.squares = max(totals.squares - (before * before - left * left), 0.0)
    if term == NULL:
        return
    term.sum, term.labels = max(term.sum - (before - left), 0.0), max(term.labels - count, 0.0)
    # The term has one class fewer, but its size must stay. Only its ratio to the labels is read, so those change,
    # and keep size / (labels + 1) as it would be with one class fewer.
    if left == 0 and term_size(term) > 1:
        term.labels = (term.labels + 1) * term_size(term) / (term_size(term) - 1) - 1


cdef void leave_out(Model* model, Workspace* work, const HoldoutExample* example) noexcept nogil:
    """Take the example out of the counts and postings, with undo records, and write it to `held_out_entries`."""
    cdef const Clock* clock = &model.context.clock
    cdef ClassTotals* totals = &model.context.classes.records[example.class_id].totals
    cdef HoldoutFeature held
    cdef UndoRecord* undo
    cdef TermRecord* record
    cdef Term* term
    cdef double decay
    cdef bint is_negative
    for i in range(example.n):
        held, undo, decay = example.features[i], work.undo_records + i, 1
        work.held_out_entries[i] = Entry(hash=held.hash, value=held.value, word=held.word, is_id_like=False)
        is_negative = model.method.splits_signs and held.value < 0
        record = find_term_record(&model.reranker.terms, term_hash(held.hash, is_negative))
        term = undo.block = block_of(record) if record else NULL
        undo.address = record_find(record, example.class_id) if record else NULL
        if term:
            if term.count > 1:  # Forgetting is lazy, so the numbers have decayed only to the term's epoch.
                decay = min(1.0, decay_since(clock, example.epoch) / decay_since(clock, term.row.epoch))
            undo.count, undo.labels, undo.sum = term.count, term.labels, term.sum
            term.count = max(term.count - decay, 0.0)
        if undo.address:
            undo.value = undo.address[0]
            leave_out_posting(undo, totals, decay * held.added, decay)
    totals.examples = max(totals.examples - example.weight, 0.0)


cdef void undo_leave_out(const UndoRecord* records, Py_ssize_t n) noexcept nogil:
    cdef const UndoRecord* undo
    for i in range(n - 1, -1, -1):
        undo = records + i
        if undo.block:
            undo.block.count, undo.block.labels, undo.block.sum = undo.count, undo.labels, undo.sum
        if undo.address:
            undo.address[0] = undo.value


cdef void score_held_out_example(Model* model, Workspace* work) noexcept nogil:
    """Now and then, score a held-out example as if it were new, and teach the ranker by that.

    This overwrites what the workspace had found for the present example.
    """
    cdef const HoldoutExample* example = stream.draw_held_out(&model.stream, &model.context)
    if example == NULL:
        return
    cdef ClassTotals* totals = &model.context.classes.records[example.class_id].totals
    cdef ClassTotals whole_totals = totals[0]
    cdef Example present = work.example
    leave_out(model, work, example)
    work.example.entries, work.example.n = work.held_out_entries, example.n
    work.rerank.hints.n, work.rerank.hints.latest_class, work.dense.is_present = 0, NO_CLASS, False
    look_up_terms(model, work)
    find_edge_margins(model, work)
    trellis.find_costs(&model.trellis, &work.trellis.decoding, EXPONENTIAL, NULL)
    kernels.find_factors(&work.rerank.terms)
    rank_by_trellis(model, work, learning_depth(model, work))
    list_by_terms(model, work)
    rerank.start_scoring(&work.rerank)
    score_by_terms(model, work, True)
    # A class that had only this example would have been new, and so not listed.
    cdef bint has_other_examples = totals.examples > 1e-3 * example.weight
    cdef Py_ssize_t position = position_of(&work.rerank.shortlist, example.class_id) if has_other_examples else -1
    work.example, totals[0] = present, whole_totals
    undo_leave_out(work.undo_records, example.n)
    update_rankers_alone(model, work, example.class_id, position)
    inflate_term_rankers(model, stream.held_out_decay(&model.stream))


cdef void score_held_out_exemplar(Model* model, Workspace* work, ExemplarRef exemplar) noexcept nogil:
    """Score the exemplar from `replay_with_search` as if it were new, and teach the vector's ranker by that."""
    list_neighbors_alone(model, work)
    rerank.start_scoring(&work.rerank)
    dense.find_vector_features(
        &model.dense, &work.dense, &model.context, &work.dense.replayed, &work.rerank.by_vector, exemplar
    )
    score_by(model, work, &work.rerank.by_vector)
    update_rankers_alone(model, work, exemplar.class_id, position_of(&work.rerank.shortlist, exemplar.class_id))
    rerank.inflate_covariance(&model.reranker, BY_VECTOR, 1 - 1 / tuning.VECTOR_RANKER_MEMORY)
