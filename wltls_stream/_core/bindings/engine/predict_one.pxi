# Predicting one example: a classifier's label and probabilities, and a tagger's tags and theirs.

cdef enum:
    ALL_LISTED = 1 << 30  # As a number of answers, it asks for the whole shortlist.


cdef inline double min_probability_for(const Model* model, double precision, bint chooses_tags) noexcept:
    """Return the probability that an answer needs. A precision of 0 accepts any label, or chooses tags for best F1."""
    if precision:
        return threshold_for(&model.stream, &model.context, precision).confidence
    return tag_threshold(&model.stream) if chooses_tags else 0


cdef inline double if_known(
    const Model* model, Workspace* work, double min_probability, bint has_precision
) noexcept nogil:
    """Return that minimum, unless a precision is wanted for an example that is unknown or off-topic."""
    return INFINITY if has_precision and not core.knows_example(model, work) else min_probability


cdef list top_answers(Engine engine, Call call, Py_ssize_t n):
    """Return the first n of the workspace's top classes as pairs of a label and a probability."""
    cdef const TopClasses* top = &call.work.rerank.top
    return [(engine.labels.by_id[top.classes[i]], top.probabilities[i]) for i in range(n)]


cdef object predict_label(Engine engine, object x, double precision):
    cdef const Model* model = &engine.model
    cdef int32_t class_id = NO_CLASS
    cdef Call call = engine.call_on(x, READING)
    call.begin()
    try:
        if n_labels(&model.context.classes):
            engine.ensure_forward(call, 1)
            if call.has_just_learned:  # Learning will probably follow again, and then one search can serve both.
                core.make_shortlist(model, &call.work)
            call.has_just_learned = False
            min_probability = if_known(model, &call.work, min_probability_for(model, precision, False), precision > 0)
            class_id = core.best_class(model, &call.work, min_probability)
        label = None if class_id == NO_CLASS else engine.labels.by_id[class_id]
    except BaseException:
        call.end(True)
        raise
    call.end(False)
    return label


cdef dict predict_probabilities(Engine engine, object x, object top_k):
    """Return the best labels in order. With no `top_k` the others follow unranked, since they all tie."""
    cdef const Model* model = &engine.model
    cdef Py_ssize_t k = core.shortlist_length(model) if top_k is None else top_k
    cdef list best, others = []
    cdef Call call = engine.call_on(x, READING)
    with call:
        if n_labels(&model.context.classes) == 0:
            return {}
        engine.ensure_forward(call, k)
        if top_k is None and call.work.dense.is_present:
            core.make_shortlist(model, &call.work)
            k = top_listed(&call.work.rerank, ALL_LISTED)
        else:
            k = core.top_classes(model, &call.work, k)
        best = top_answers(engine, call, k)
        if top_k is None and k < n_labels(&model.context.classes):
            core.make_shortlist(model, &call.work)
            others, unlisted = engine.labels.by_id[:], <object>call.work.rerank.probabilities.unlisted
    cdef dict probabilities = dict(best)  # Hashing a label can run its own code, which is better done without the lock.
    for label in others:
        if label is not None:
            probabilities.setdefault(label, unlisted)
    return probabilities


cdef list choose_tags(Engine engine, Call call, object allowed, double precision):
    cdef double min_probability = min_probability_for(&engine.model, precision, True)
    engine.ensure_forward(call, 1)
    min_probability = if_known(&engine.model, &call.work, min_probability, precision > 0)
    if allowed is not None:
        return [answer[0] for answer in rank_allowed(engine, call, allowed, 0, min_probability)]
    core.make_shortlist(&engine.model, &call.work)
    cdef Py_ssize_t n = top_listed(&call.work.rerank, ALL_LISTED, min_probability)
    return [engine.labels.by_id[call.work.rerank.top.classes[i]] for i in range(n)]


def predict_tags(Engine engine, x, double precision, among):
    """Return a dict from each tag that is sure enough to True, best first."""
    allowed = None if among is None else allowed_set(among)
    cdef Call call = engine.call_on(x, READING if among is None else READING | RELEASES_GIL)
    call.begin()
    try:
        tags = choose_tags(engine, call, allowed, precision) if engine.model.context.classes.n else []
    except BaseException:
        call.end(True)
        raise
    call.end(False)
    return dict.fromkeys(tags, True)


def rank_tags(Engine engine, x, top_k, among):
    """Return the probabilities of the `top_k` best tags, or of the shortlist, and the probability of any other tag."""
    allowed = None if among is None else allowed_set(among)
    cdef Call call = engine.call_on(x, READING if among is None else READING | RELEASES_GIL)
    cdef const Model* model = &engine.model
    with call:
        if model.context.classes.n == 0:
            return {}, 0.0
        if among is not None:
            best, unlisted = rank_allowed(engine, call, allowed, top_k or 0, 0), 0.0
        else:
            engine.ensure_forward(call, top_k or 1)
            core.make_shortlist(model, &call.work)
            n = core.top_classes(model, &call.work, top_k) if top_k else top_listed(&call.work.rerank, ALL_LISTED)
            best, unlisted = top_answers(engine, call, n), call.work.rerank.probabilities.unlisted
    return dict(best), unlisted
