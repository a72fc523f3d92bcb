# Scoring held-out rows, and replacing the recent results by theirs.

cdef tuple NO_SIMILARITY = (NOT_MEASURED, 0.0, False)


def replace_results(Engine engine, list results, double n_tags, list weights=None, similarities=None):
    """Replace the recent results by these pairs of a probability and whether the answer was right.

    The last two arguments have an item for each result. A similarity has its kind, its value, and whether the row's
    label is one of the model's classes.
    """
    cdef list keep_alive = []
    cdef HeldOutResult* copied = <HeldOutResult*>zeroed_array(keep_alive, len(results) + 1, sizeof(HeldOutResult))
    for i, pair in enumerate(results):
        copied[i].result = Result(confidence=pair[0], is_right=pair[1])
        copied[i].weight = 1 if weights is None else weights[i]
        kind, value, copied[i].is_of_old_class = NO_SIMILARITY if similarities is None else next(similarities)
        copied[i].similarity = Similarity(kind=kind if 0 <= kind < N_SIMILARITY_KINDS else NOT_MEASURED, value=value)
    with engine.lock.guard(WRITING):
        stream.replace_results(&engine.model.stream, copied, len(results), n_tags)


cdef list held_out_answers(Engine engine, Call call):
    """Return a classifier's best label or a tagger's likely tags, with a confidence of 0 if no precision gets them."""
    cdef const Probabilities* probabilities = &call.work.rerank.probabilities
    cdef Py_ssize_t n
    core.make_shortlist(&engine.model, &call.work)
    if engine.model.settings.is_multilabel:
        n = top_listed(&call.work.rerank, ALL_LISTED, tuning.MIN_RECORDED_TAG_PROBABILITY)
    else:
        n = top_listed(&call.work.rerank, 1)
    is_answered = core.knows_words(&call.work) and not (probabilities.is_none or probabilities.is_second_choice)
    answers = top_answers(engine, call, n)
    return [(pair[0], pair[1] - probabilities.of_none if is_answered else 0.0) for pair in answers]


cdef bint was_learned(Engine engine, Call call, list slots) except -1:
    """Return whether the model remembers the row with these labels. For a classifier, no label is "none of these"."""
    cdef int32_t class_ids[MAX_TAGS]
    cdef Py_ssize_t i, n = len(slots)
    if n > (MAX_TAGS if engine.model.settings.is_multilabel else 1):
        raise ValueError("a row has too many labels")
    for i in range(n):
        class_ids[i] = (<LabelSlot>slots[i]).class_id
    if n == 0 and not engine.model.settings.is_multilabel:
        class_ids[0], n = engine.model.context.classes.none_class - 1, 1
    for i in range(n):
        if class_ids[i] == NO_CLASS:
            return False
    return core.has_learned(&engine.model, &call.work, class_ids, n)


def score_held_out(Engine engine, BatchSource source, list labels):
    """Return each row's `held_out_answers`, `was_learned` and similarity. `labels` has a set for each row.

    Off-topic rows keep their confidence here, because the rows' own similarities will decide which those are.
    """
    cdef Call call = engine.new_call(READING | RELEASES_GIL, source)
    cdef list slots, rows = []
    cdef Py_ssize_t row
    for row in range(source.n_rows):
        slots = [engine.labels.find(label) for label in labels[row]]
        with call:
            engine.raise_for(forward_row(&engine.model, &call.work, source, row, 1), call)
            if n_labels(&engine.model.context.classes):
                answers = held_out_answers(engine, call)
                similarity = core.similarity_to_best(&engine.model, &call.work)
                is_of_old_class = len(slots) > 0 and (<LabelSlot>slots[0]).class_id != NO_CLASS
                measured = similarity.kind, similarity.value, is_of_old_class
                rows.append((answers, was_learned(engine, call, slots), measured))
            else:
                rows.append(([], False, NO_SIMILARITY))
        PyErr_CheckSignals()
    return rows


def usual_duplicate_share(Engine engine):
    with engine.lock.guard(READING):
        return stream.usual_duplicate_share(&engine.model.stream)
