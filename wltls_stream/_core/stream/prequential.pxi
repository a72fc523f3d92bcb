# Prequential evaluation: recording the answer that the model gave each example just before it learned it.

# The positions of the shortlist that make up an answer: those in a range whose probability is high enough.
cdef struct Answer:
    Py_ssize_t first
    Py_ssize_t end
    double min_probability


cdef inline Answer answer_among(const Context* context, Py_ssize_t n, Py_ssize_t best, double threshold) noexcept nogil:
    """Return a classifier's best of n listed positions, or all of a tagger's that reach the threshold."""
    if context.is_multilabel or n == 0:
        return Answer(first=0, end=n, min_probability=threshold)
    return Answer(first=best, end=best + 1, min_probability=0)


cdef inline Answer usual_answer(const Stream* stream, const Context* context, const Observation* seen) noexcept nogil:
    """Return what `predict_one` would have answered."""
    cdef double threshold = tag_threshold(stream) if context.is_multilabel else 0
    cdef Py_ssize_t n = 0 if seen.rerank.probabilities.is_none else seen.rerank.shortlist.n
    return answer_among(context, n, seen.rerank.probabilities.best, threshold)


cdef inline bint is_in_answer(Answer answer, const Probabilities* probabilities, Py_ssize_t position) noexcept nogil:
    if not answer.first <= position < answer.end or probabilities.classes[position] == NO_CLASS:
        return False
    return probability_at(probabilities, position) >= answer.min_probability


cdef inline void update_share(double* share, double value, double window) noexcept nogil:
    share[0] += (value - share[0]) / window
    share[0] = share[0] if share[0] > 1e-20 else 0  # This keeps slow subnormal numbers away.


cdef inline void update_class_share(float* share, uint8_t* n_results, bint is_hit) noexcept nogil:
    cdef double wide = share[0]
    n_results[0] += n_results[0] < tuning.CLASS_STATS_WINDOW
    update_share(&wide, is_hit, n_results[0])
    share[0] = wide


cdef TagCounts record_class_stats(const Stream* stream, Context* context, const Observation* seen) noexcept nogil:
    """Update the precision of each class in the answer and the recall of each label, and return the counts of both."""
    cdef const Probabilities* probabilities = &seen.rerank.probabilities
    cdef const LabelSet* labels = seen.labels
    cdef Answer answer = usual_answer(stream, context, seen)
    cdef TagCounts counts = TagCounts(hits=0, chosen=0, given=labels.n)
    for position in range(answer.first, answer.end):
        if is_in_answer(answer, probabilities, position):
            record = context.classes.records + probabilities.classes[position]
            update_class_share(&record.precision, &record.n_precision_results, labels.targets[position] != 0)
            counts.chosen += 1
            counts.hits += labels.targets[position] != 0
    for i in range(labels.n):
        canonical, position = canonical_class(&context.classes, labels.labels[i].class_id), labels.labels[i].position
        # Of merged classes, the one that is listed first has the label's probability.
        while position > 0 and probabilities.classes[position] != canonical:
            position -= 1
        record = context.classes.records + canonical
        record.n_examples += record.n_examples < 0xFFFFFFFFU
        update_class_share(&record.recall, &record.n_recall_results, is_in_answer(answer, probabilities, position))
    return counts


cdef void record_answers(
    Results* results, const Context* context, const Observation* seen, float novelty
) noexcept nogil:
    cdef const Probabilities* probabilities = &seen.rerank.probabilities
    cdef const float* targets = seen.labels.targets
    cdef float weight = novelty * seen.sample.result_weight
    answer = answer_among(context, seen.rerank.shortlist.n, probabilities.best, tuning.MIN_RECORDED_TAG_PROBABILITY)
    decay_histogram(results, novelty)
    results.histogram_tags += weight * seen.labels.n * context.is_multilabel
    for position in range(answer.first, answer.end):
        if is_in_answer(answer, probabilities, position):
            confidence = confidence_at(probabilities, position) if seen.is_known and not probabilities.is_none else 0.0
            add_to_histogram(&results.histogram, confidence, targets[position] != 0, weight)


cdef void record_accuracy(Results* results, bint is_right, double weight) noexcept nogil:
    if results.accuracy_weight >= tuning.STATS_WINDOW:  # Until then the accuracy is a plain mean.
        results.accuracy_weight *= 1 - 1 / tuning.STATS_WINDOW
    results.accuracy_weight += weight
    update_share(&results.accuracy, is_right, results.accuracy_weight / weight)


cdef void record_served(Stream* stream, const Result* results, int n, double n_tags, double weight) noexcept nogil:
    """Record the answers that were really served for one example, best first."""
    if n:
        record_accuracy(&stream.results, results[0].is_right, weight)
    decay_histogram(&stream.results, 1)
    stream.results.histogram_tags += weight * n_tags
    for i in range(n):
        add_to_histogram(&stream.results.histogram, results[i].confidence, results[i].is_right, weight)


cdef inline bint is_best_right(const Context* context, const Observation* seen) noexcept nogil:
    if seen.rerank.shortlist.n == 0:
        return False
    if seen.rerank.probabilities.is_none:
        return seen.labels.labels[0].class_id + 1 == context.classes.none_class
    return seen.labels.targets[seen.rerank.probabilities.best] != 0


cdef inline bint is_of_old_class(const Context* context, const LabelSet* labels) noexcept nogil:
    """Return whether the example's first label is a class that the model had already, and not "none of these"."""
    return labels.n > 0 and not labels.labels[0].is_new and labels.labels[0].class_id + 1 != context.classes.none_class


cdef void record_shortlist_recall(Results* results, const Context* context, const LabelSet* labels) noexcept nogil:
    cdef double n_listed = 0, window = min(<double>context.n_examples, tuning.STATS_WINDOW)
    if context.is_multilabel:  # Only the examples that have a tag say anything of the recall.
        window *= min(results.mean_tags, 1.0)
    for i in range(labels.n):
        n_listed += labels.labels[i].position >= 0
    if labels.n:
        update_share(&results.shortlist_recall, n_listed / labels.n, max(window, 1.0))


cdef void record_result(
    Stream* stream, const StreamWorkspace* work, Context* context, const Observation* seen
) noexcept nogil:
    """Add the example to all the recent figures.

    It counts as right if its likeliest class is one of its labels, or if it has no tags and the model gave it none.
    """
    cdef Results* results = &stream.results
    cdef const LabelSet* labels = seen.labels
    cdef TagCounts counts = record_class_stats(stream, context, seen)
    cdef double weight = seen.sample.result_weight, decay = 1 - 1 / tuning.STATS_WINDOW
    context.n_scored += 1
    results.n_duplicates += work.is_duplicate
    record_shortlist_recall(results, context, labels)
    update_share(&results.duplicate_share, work.is_duplicate, min(<double>context.n_scored, tuning.STATS_WINDOW))
    if not seen.sample.was_served:
        record_accuracy(results, is_best_right(context, seen) if labels.n else counts.chosen == 0, weight)
    # The answers in a run or a second pass are too good to say what precision later ones will have.
    if work.is_in_run or work.is_in_second_pass or work.is_seeding or seen.rerank.shortlist.n == 0:
        return
    if not seen.sample.was_served:  # Duplicates are easy, and would inflate the precision that new examples get.
        record_answers(results, context, seen, work.novelty)
    if is_of_old_class(context, labels):
        add_similarity(&results.similarities, seen.similarity, weight * work.novelty, decay)
    if context.is_multilabel and not work.is_duplicate:
        results.tag_counts.hits = decay * results.tag_counts.hits + weight * counts.hits + 1e-20
        results.tag_counts.chosen = decay * results.tag_counts.chosen + weight * counts.chosen + 1e-20
        results.tag_counts.given = decay * results.tag_counts.given + weight * counts.given + 1e-20


cdef void count_tags(Stream* stream, const Context* context, Py_ssize_t n_tags) noexcept nogil:
    cdef double window = min(<double>context.n_examples, tuning.STATS_WINDOW)
    stream.results.mean_tags += (n_tags - stream.results.mean_tags) / window + 1e-30
