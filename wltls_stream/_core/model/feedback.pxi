# Learning from feedback that names no right class. Both functions need an example that has been through `forward`.

cdef Status learn_none(Model* model, Workspace* work, Sample sample) noexcept nogil:
    """Learn that a classifier's example belongs to no class."""
    cdef Classes* classes = &model.context.classes
    cdef int32_t class_id = classes.none_class - 1
    cdef Status status = learn(model, work, &class_id, 1, sample)
    if status == DONE and classes.none_class == 0:
        classes.none_class = classes.records[class_id].merged_into = class_id + 1
        classes.n_merged += 1
    return status


cdef Status learn_runner_up(Model* model, Workspace* work, int32_t rejected, double weight) noexcept nogil:
    """Learn the best other label, weighted by its share of the probability that the rejected one leaves.

    The share is squared, because a wrong guess costs more than a right one gains.
    """
    cdef const Probabilities* probabilities = &work.rerank.probabilities
    cdef int32_t runner_up = NO_CLASS
    cdef double confidence, best = 0, left = 1
    for i in range(work.rerank.shortlist.n):
        confidence = confidence_at(probabilities, i)
        if probabilities.classes[i] == rejected:
            left -= confidence
        elif probabilities.classes[i] != NO_CLASS and confidence > best:
            runner_up, best = probabilities.classes[i], confidence
    cdef double share = min(best / max(left, 1e-9), 1.0)
    if share < tuning.MIN_RUNNER_UP_SHARE:
        return DONE
    cdef Sample guess = Sample(weight * share * share, result_weight=0, was_served=True, is_guess=True)
    return learn(model, work, &runner_up, 1, guess)


cdef void lower_tag(Model* model, Workspace* work, int32_t rejected, double weight) noexcept nogil:
    """Lower one tag's term-class weights, and say nothing of the other tags."""
    cdef const Shortlist* shortlist = &work.rerank.shortlist
    cdef RerankPlan plan
    memset(&plan, 0, sizeof(RerankPlan))
    plan.updates_term_class_weights, plan.lr = True, min(relative_weight(model, weight), tuning.MAX_LR)
    work.labels.n = 0
    for i in range(padded(shortlist.n)):
        work.labels.targets[i] = 0 if canonical_class(&model.context.classes, shortlist.classes[i]) == rejected else -1
    model.reranker.head.update(&model.reranker, &work.rerank, &work.labels, &model.context, &plan)


cdef Status reject(Model* model, Workspace* work, int32_t class_id, Sample sample) noexcept nogil:
    """Learn that a canonical class is wrong for the example. If it was an answer, that is recorded as a mistake."""
    cdef const Probabilities* probabilities = &work.rerank.probabilities
    cdef stream.Result result = stream.Result(confidence=0, is_right=False)
    cdef Status status = DONE
    make_shortlist(model, work)
    for i in range(work.rerank.shortlist.n):
        if probabilities.classes[i] == class_id and (model.settings.is_multilabel or i == probabilities.best):
            result.confidence = confidence_at(probabilities, i)
    if model.settings.is_multilabel:
        lower_tag(model, work, class_id, sample.weight)
    else:
        status = learn_runner_up(model, work, class_id, sample.weight)
    if status == DONE:
        stream.remember_rejection(&model.stream, &work.stream, class_id)
        if result.confidence and not sample.was_served:
            stream.record_served(&model.stream, &result, 1, 0, sample.result_weight)
        model.version += 1
    return status
