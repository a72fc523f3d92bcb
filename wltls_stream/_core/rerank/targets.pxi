# Setting an example's labels beside its shortlist.

cdef int32_t best_subclass(const RerankWorkspace* work, const Context* context, int32_t class_id) noexcept nogil:
    """Of a class and those that were merged into it, return the listed one with the best score, or else the class."""
    cdef const Shortlist* scores = work.final_scores
    cdef int32_t best = class_id
    cdef float best_prob = -1
    for i in range(work.shortlist.n):
        if canonical_class(&context.classes, scores.classes[i]) == class_id and scores.probs[i] > best_prob:
            best, best_prob = scores.classes[i], scores.probs[i]
    return best


cdef void match_labels(LabelSet* labels, const RerankWorkspace* work, const Context* context) noexcept nogil:
    """Write each label's position and the targets. Of merged classes, the one that fits the example best learns it."""
    cdef const Shortlist* shortlist = &work.shortlist
    cdef Label* label
    memset(labels.targets, 0, 4 * padded(shortlist.n))
    for i in range(labels.n):
        label = labels.labels + i
        if context.classes.n_merged:
            for position in range(shortlist.n):
                if canonical_class(&context.classes, shortlist.classes[position]) == label.class_id:
                    labels.targets[position] = -1
            label.class_id = best_subclass(work, context, label.class_id)
        label.position = position_of(shortlist, label.class_id)
        if label.position >= 0:
            labels.targets[label.position] = 1
