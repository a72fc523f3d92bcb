# The histogram of recent answers by confidence, and the threshold at which they had a wanted precision.

cdef inline float histogram_decay(float weight) noexcept nogil:
    """Return the factor by which the histogram decays with an example of that weight."""
    return 1 - weight / tuning.HISTOGRAM_WINDOW


cdef inline double bin_start(double bin) noexcept nogil:
    """Return the lowest confidence of a bin. A fractional bin gives a confidence inside it."""
    cdef double rest = 1 - bin / N_CONFIDENCE_BINS
    return 1 - rest * rest


cdef void decay_histogram(Results* results, float weight) noexcept nogil:
    cdef Histogram* histogram = &results.histogram
    cdef float decay = histogram_decay(weight), floor = 1e-20  # The floor keeps slow subnormal numbers away.
    for bin in range(N_CONFIDENCE_BINS):
        histogram.answers[bin] = histogram.answers[bin] * decay + floor
        histogram.mistakes[bin] = histogram.mistakes[bin] * decay + floor
        histogram.squared_weights[bin] = histogram.squared_weights[bin] * decay * decay + floor
    results.histogram_tags = results.histogram_tags * decay + floor


cdef void add_to_histogram(Histogram* histogram, double confidence, bint is_right, float weight) noexcept nogil:
    cdef int bin = min(<int>(N_CONFIDENCE_BINS * (1 - sqrt(max(1 - confidence, 0.0)))), N_CONFIDENCE_BINS - 1)
    histogram.answers[bin] += weight
    histogram.mistakes[bin] += 0 if is_right else weight
    histogram.squared_weights[bin] += weight * weight


cdef void replace_results(Stream* stream, const HeldOutResult* results, Py_ssize_t n, double n_tags) noexcept nogil:
    """Replace the histogram and the similarities by these results'. `n_tags` counts the true tags of their examples."""
    memset(&stream.results.histogram, 0, sizeof(Histogram))
    memset(&stream.results.similarities, 0, sizeof(SimilaritySums))
    stream.results.histogram_tags = n_tags
    for i in range(n):
        if results[i].is_of_old_class:
            add_similarity(&stream.results.similarities, results[i].similarity, results[i].weight, 1)
    for i in range(n):
        confidence = 0.0 if is_off_topic(stream, results[i].similarity) else results[i].result.confidence
        add_to_histogram(&stream.results.histogram, confidence, results[i].result.is_right, results[i].weight)


cdef inline bint is_precise(double answers, double mistakes, double squared_weights, double precision) noexcept nogil:
    """Return whether the lower end of Wilson's interval for the answers' precision reaches the wanted one."""
    cdef double spare = (1 - precision) * answers - mistakes, variance = precision * (1 - precision) * squared_weights
    if answers < tuning.MIN_THRESHOLD_ANSWERS or spare <= 0:
        return False
    return spare * spare >= tuning.PRECISION_MARGIN * tuning.PRECISION_MARGIN * variance


cdef inline Threshold no_threshold() noexcept nogil:
    return Threshold(has_evidence=False, confidence=INFINITY, coverage=0, hits=0)


cdef Threshold find_threshold(const Histogram* histogram, double precision) noexcept nogil:
    """Return the lowest confidence above which the answers together were clearly precise enough.

    Sure answers would make up for any number of guesses, until the traffic changed. So each answer must also be likely
    by itself: it may have at most twice the wanted error rate.
    """
    cdef Threshold threshold = Threshold(has_evidence=True, confidence=INFINITY, coverage=0, hits=0)
    cdef double answers = 0, mistakes = 0, squared_weights = 0, floor = 2 * precision - 1, top
    cdef int quarter, n_quarters
    for bin in range(N_CONFIDENCE_BINS - 1, -1, -1):
        # The threshold can lie at each quarter of a bin. An all but empty bin is no evidence that it is safe.
        n_quarters = 4 if histogram.answers[bin] >= 0.1 and bin_start(bin + 1) > floor else 0
        for quarter in range(n_quarters):
            top = (quarter + 1) / 4.0
            if bin_start(bin + 1.25 - top) > floor and is_precise(
                answers + top * histogram.answers[bin], mistakes + top * histogram.mistakes[bin],
                squared_weights + top * histogram.squared_weights[bin], precision,
            ):
                threshold.confidence = max(bin_start(bin + 1 - top), floor)
                threshold.coverage = answers + top * histogram.answers[bin]
                threshold.hits = threshold.coverage - mistakes - top * histogram.mistakes[bin]
        answers += histogram.answers[bin]
        mistakes += histogram.mistakes[bin]
        squared_weights += histogram.squared_weights[bin]
    if not is_precise(answers, 0, squared_weights, precision):
        return no_threshold()  # The results are too few to show the precision, even if all were right.
    threshold.coverage /= answers
    return threshold


cdef Threshold threshold_for(const Stream* stream, const Context* context, double precision) noexcept nogil:
    """Return the threshold for a precision. A tagger's coverage is the share of the given tags that it would find."""
    cdef const Results* results = &stream.results
    cdef Threshold threshold = find_threshold(&results.histogram, precision)
    if not context.is_multilabel:
        return threshold
    if results.histogram_tags < tuning.MIN_THRESHOLD_ANSWERS:  # One example gives many answers, but little evidence.
        return no_threshold()
    threshold.coverage = max(0.0, min(threshold.hits / results.histogram_tags, 1.0))
    return threshold


cdef double tag_threshold(const Stream* stream) noexcept nogil:
    """Return half of the recent F1, which is the best threshold for calibrated probabilities (Lipton et al., 2014)."""
    cdef TagCounts counts = stream.results.tag_counts
    cdef double mean_tags = stream.results.mean_tags
    cdef double prior = max(tuning.TAG_THRESHOLD_PRIOR_TAGS, tuning.TAG_THRESHOLD_PRIOR_EXAMPLES * mean_tags)
    cdef double half_f1 = (counts.hits + tuning.INITIAL_TAG_THRESHOLD * prior) / (counts.chosen + counts.given + prior)
    return max(tuning.MIN_TAG_THRESHOLD, half_f1)
