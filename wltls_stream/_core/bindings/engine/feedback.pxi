# Feedback beyond a label: the answer that was served, and a rejection.

cdef Result* copy_results(list keep_alive, list pairs) except NULL:
    """Copy pairs of a probability and whether the answer was right."""
    cdef Result* results = <Result*>zeroed_array(keep_alive, len(pairs) + 1, sizeof(Result))
    for i, pair in enumerate(pairs):
        results[i] = Result(confidence=pair[0], is_right=pair[1])
    return results


@cython.final
cdef class Feedback:
    """How an example's result is recorded. `served` has the results of the answers that were served, or is None."""

    def __cinit__(self, list served, double n_tags, double result_weight):
        self.keep_alive, self.n_tags, self.result_weight = [], n_tags, result_weight
        if served is not None:
            self.served, self.n_served = copy_results(self.keep_alive, served), len(served)


cdef inline Sample sample_of(double weight, Feedback feedback) noexcept:
    if feedback is None:
        return Sample(weight, result_weight=1, was_served=False, is_guess=False)
    return Sample(weight, result_weight=feedback.result_weight, was_served=feedback.served != NULL, is_guess=False)


cdef inline void record_served_answers(Model* model, Feedback feedback) noexcept:
    if feedback is not None and (feedback.n_served or feedback.n_tags and feedback.served):
        stream.record_served(&model.stream, feedback.served, feedback.n_served, feedback.n_tags, feedback.result_weight)


def reject_one(Engine engine, x, answer, w, Feedback feedback):
    """Learn that a class is wrong for the example, or with None that it has none of a classifier's."""
    cdef Model* model = &engine.model
    cdef Sample sample = sample_of(parse_weight(w), feedback)
    cdef LabelSlot slot = None
    if answer is not None:
        check_label(answer)
        slot = engine.labels.find(answer)
    cdef Call call = engine.call_on(x, WRITING)
    with call:
        if slot is not None and slot.class_id == NO_CLASS:
            raise KeyError(f"the model has no class {answer!r:.80}")
        if sample.weight == 0:
            return
        call.work.n_new_labels = 1
        engine.ensure_forward(call, 1)
        if slot is not None:
            engine.raise_for(core.reject(model, &call.work, slot.class_id, sample), call)
        else:
            if not model.context.classes.none_class:  # The labels need an item for each class id.
                engine.labels.by_id += [None] * (n_ids_in_use(&model.context.classes) + 1 - len(engine.labels.by_id))
            core.make_shortlist(model, &call.work)
            # Served probabilities cannot show that the answer was "none of these", so the present answer decides that.
            if feedback is not None and feedback.n_served and call.work.rerank.shortlist.n:
                if call.work.rerank.probabilities.is_none:
                    feedback.served[0] = Result(confidence=0, is_right=True)
            engine.raise_for(core.learn_none(model, &call.work, sample), call)
        record_served_answers(model, feedback)
