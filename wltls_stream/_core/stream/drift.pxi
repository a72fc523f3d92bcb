# Noticing that old examples now belong to other classes. A whole class can drift, as when a product line moves to
# another queue. So can a single term, as when a payee moves to another category, which model/term_drift.pxi handles.

cdef int32_t confident_mistake(
    const StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil:
    """Return the class that a classifier's ranker wrongly gave most of the probability, or NO_CLASS."""
    cdef const Shortlist* scores = seen.rerank.final_scores
    if work.is_in_run or context.is_multilabel or not (context.has_reranker and seen.rerank.shortlist.n):
        return NO_CLASS
    # A light example, or a duplicate, is too little evidence.
    if seen.labels.targets[scores.best] or work.novelty * seen.sample.weight < 0.5:
        return NO_CLASS
    return scores.classes[scores.best] if scores.p_in_shortlist / scores.normaliser > 0.5 else NO_CLASS


cdef inline uint64_t mistake_fingerprint(uint32_t example_number) noexcept nogil:
    """Return the fingerprint under which the right class of a confident mistake is stored."""
    return mix(example_number + 0x6D69000000000000ULL)


cdef bint was_confident_mistake(const Stream* stream, uint32_t example_number, int32_t class_id) noexcept nogil:
    """Return whether the example with that number was of this class, and was confidently mispredicted."""
    cdef uint64_t* found[BUCKET]
    cdef int n = find_entries(&stream.fingerprints, mistake_fingerprint(example_number), found)
    return n > 0 and label_key_in(found[0][0]) == class_id


cdef bint update_cusum(Class* record, double confidence, bint is_right, double weight) noexcept nogil:
    """Add one answer to Page's CUSUM test of the class, and return whether the test fires.

    The test weighs the ranker's confidence against one that is CUSUM_RATIO times lower.
    """
    confidence = min(confidence, tuning.MAX_CUSUM_CONFIDENCE)
    cdef double ratio = 1 / tuning.CUSUM_RATIO if is_right else (1 - confidence / tuning.CUSUM_RATIO) / (1 - confidence)
    record.cusum = max(0.0, min(record.cusum + min(weight, 1.0) * natural_log(ratio), 2 * tuning.CUSUM_THRESHOLD))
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
        if update_cusum(context.classes.records + scores.classes[position], confidence, is_right, seen.sample.weight):
            drifted = scores.classes[position]
    return drifted
