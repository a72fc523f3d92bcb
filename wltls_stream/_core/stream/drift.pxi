# Noticing a class whose old examples now belong to other classes, as when a product line moves to another queue.

cdef bint update_cusum(Class* record, double confidence, bint is_right) noexcept nogil:
    """Add one answer to Page's CUSUM test of the class, and return whether the test fires.

    The test weighs the ranker's confidence against one that is CUSUM_RATIO times lower.
    """
    confidence = min(confidence, tuning.MAX_CUSUM_CONFIDENCE)
    cdef double ratio = 1 / tuning.CUSUM_RATIO if is_right else (1 - confidence / tuning.CUSUM_RATIO) / (1 - confidence)
    record.cusum = max(0.0, min(record.cusum + natural_log(ratio), 2 * tuning.CUSUM_THRESHOLD))
    return record.cusum > tuning.CUSUM_THRESHOLD


cdef int32_t detect_drift(
    const Stream* stream, const StreamWorkspace* work, Context* context, const Observation* seen
) noexcept nogil:
    """Test each class that the final ranker chose, and return one that has drifted, or NO_CLASS."""
    if work.is_in_run or not (context.has_reranker and seen.rerank.shortlist.n):
        return NO_CLASS
    cdef const Shortlist* scores = seen.rerank.final_scores
    cdef double threshold = tag_threshold(stream) if context.is_multilabel else 0
    cdef Answer answer = answer_among(context, scores.n, scores.best, threshold)
    cdef int32_t drifted = NO_CLASS
    cdef double confidence
    cdef bint is_right
    for position in range(answer.first, answer.end):
        is_right = seen.labels.targets[position] != 0
        # One example that is mispredicted again and again says nothing about the whole class.
        if scores.probs[position] < answer.min_probability or work.is_duplicate and not is_right:
            continue
        confidence = scores.p_in_shortlist * scores.probs[position] / scores.normaliser
        if update_cusum(context.classes.records + scores.classes[position], confidence, is_right):
            drifted = scores.classes[position]
    return drifted
