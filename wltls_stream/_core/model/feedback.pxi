# Learning from feedback that names no right class. The example must have been through `forward`.

cdef Status learn_none(Model* model, Workspace* work, Sample sample) noexcept nogil:
    """Learn that a classifier's example belongs to no class."""
    cdef Classes* classes = &model.context.classes
    cdef int32_t class_id = classes.none_class - 1
    cdef Status status = learn(model, work, &class_id, 1, sample)
    if status == DONE and classes.none_class == 0:
        classes.none_class = classes.records[class_id].merged_into = class_id + 1
        classes.n_merged += 1
    return status


cdef int32_t find_runner_up(const Workspace* work, double* share) noexcept nogil:
    """Return the best label after the answer, and write its share of the probability that the answer leaves.

    Return NO_CLASS if that share is too small, or the label has been rejected too.
    """
    cdef const Probabilities* probabilities = &work.rerank.probabilities
    cdef int32_t runner_up = NO_CLASS
    cdef double best = 0
    for i in range(work.rerank.shortlist.n):
        if i != probabilities.best and probabilities.classes[i] != NO_CLASS and confidence_at(probabilities, i) > best:
            runner_up, best = probabilities.classes[i], confidence_at(probabilities, i)
    for i in range(work.rerank.hints.n_rejected):
        if work.rerank.hints.rejected[i] == runner_up:
            return NO_CLASS
    share[0] = min(best / max(1 - confidence_at(probabilities, probabilities.best), 1e-9), 1.0)
    return runner_up if share[0] >= tuning.MIN_RUNNER_UP_SHARE else NO_CLASS


cdef void lower_tag(Model* model, Workspace* work, int32_t rejected, double weight) noexcept nogil:
    """Lower one tag's term-class weights, and say nothing of the other tags.

    AdaGrad's sums of squares are not written back, so a rejection does not slow later learning.
    """
    cdef const Shortlist* shortlist = &work.rerank.shortlist
    cdef RerankPlan plan
    memset(&plan, 0, sizeof(RerankPlan))
    plan.updates_term_class_weights, plan.lr = True, min(relative_weight(model, weight), tuning.MAX_LR)
    work.labels.n = 0
    for i in range(padded(shortlist.n)):
        work.labels.targets[i] = 0 if canonical_class(&model.context.classes, shortlist.classes[i]) == rejected else -1
    model.reranker.head.update(&model.reranker, &work.rerank, &work.labels, &model.context, &plan)


cdef Status reject(Model* model, Workspace* work, int32_t class_id, Sample sample) noexcept nogil:
    """Learn that a canonical class is wrong for the example. If it was the best answer, that is recorded as a mistake.

    A classifier then learns its runner-up. The weight is the square of that label's share, because a wrong guess costs
    more than a right one gains.
    """
    cdef const Probabilities* probabilities = &work.rerank.probabilities
    cdef double share = 0
    make_shortlist(model, work)
    cdef bint was_best = probabilities.classes[probabilities.best] == class_id and not probabilities.is_none
    cdef stream.Result result = stream.Result(confidence_at(probabilities, probabilities.best), is_right=False)
    cdef int32_t runner_up = find_runner_up(work, &share) if was_best and not model.settings.is_multilabel else NO_CLASS
    cdef Sample guess = Sample(sample.weight * share * share, result_weight=0, was_served=True, is_guess=True)
    cdef Status status
    if runner_up != NO_CLASS:
        status = learn(model, work, &runner_up, 1, guess)
    else:
        status = DONE if stream.make_room_for_rejection(&model.stream, stream_allowance(model)) else NO_MEMORY
    if status != DONE:
        return status
    if model.settings.is_multilabel:
        lower_tag(model, work, class_id, sample.weight)
    stream.remember_rejection(&model.stream, &work.stream, class_id)
    if was_best and not sample.was_served:
        stream.record_served(&model.stream, &result, 1, 0, sample.result_weight)
    if model.budget.max_bytes:
        keep_within_budget(model)
    model.version += 1
    return DONE
