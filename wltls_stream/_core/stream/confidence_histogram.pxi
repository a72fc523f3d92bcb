# The histogram of recent answers by confidence, and the threshold at which they had a wanted precision.

cdef inline float histogram_decay(float weight) noexcept nogil:
    """Return the factor by which the histogram decays with an example of that weight."""
    return 1 - weight / tuning.HISTOGRAM_WINDOW


cdef inline double bin_start(double bin) noexcept nogil:
    """Return the lowest confidence of a bin. A fractional bin gives a confidence inside it."""
    cdef double rest = 1 - bin / N_CONFIDENCE_BINS
    return 1 - rest * rest


cdef void decay_histogram(Histogram* histogram, float weight) noexcept nogil:
    cdef float decay = histogram_decay(weight), floor = 1e-20  # The floor keeps slow subnormal numbers away.
    for bin in range(N_CONFIDENCE_BINS):
        histogram.answers[bin] = histogram.answers[bin] * decay + floor
        histogram.mistakes[bin] = histogram.mistakes[bin] * decay + floor


cdef void add_to_histogram(Histogram* histogram, double confidence, bint is_right, float weight) noexcept nogil:
    cdef int bin = min(<int>(N_CONFIDENCE_BINS * (1 - sqrt(max(1 - confidence, 0.0)))), N_CONFIDENCE_BINS - 1)
    histogram.answers[bin] += weight
    histogram.mistakes[bin] += 0 if is_right else weight


cdef inline bint is_enough_evidence(double answers, double error_rate) noexcept nogil:
    return answers >= tuning.MIN_THRESHOLD_ANSWERS and error_rate * answers >= tuning.MIN_ALLOWED_MISTAKES


cdef inline Threshold no_threshold() noexcept nogil:
    return Threshold(has_evidence=False, confidence=INFINITY, coverage=0, hits=0)


cdef Threshold find_threshold(const Histogram* histogram, double precision) noexcept nogil:
    """Return the lowest confidence above which the answers together had the precision."""
    cdef Threshold threshold = Threshold(has_evidence=True, confidence=INFINITY, coverage=0, hits=0)
    cdef double error_rate = 1 - precision, answers = 0, bin_excess, usable
    cdef double excess = 0  # These are the mistakes beyond what the precision allows.
    for bin in range(N_CONFIDENCE_BINS - 1, -1, -1):
        bin_excess = histogram.mistakes[bin] - error_rate * histogram.answers[bin]
        # This share of the bin, from its top, can be answered before the precision is missed.
        usable = 1 if excess + bin_excess <= 0 else -excess / bin_excess if excess < 0 else 0
        # An all but empty bin is no evidence that its confidence is safe.
        if usable and histogram.answers[bin] >= 0.1:
            if is_enough_evidence(answers + usable * histogram.answers[bin], error_rate):
                threshold.confidence = bin_start(bin + 1 - usable)
                threshold.coverage = answers + usable * histogram.answers[bin]
                threshold.hits = precision * threshold.coverage - excess - usable * bin_excess
        answers += histogram.answers[bin]
        excess += bin_excess
    if not is_enough_evidence(answers, error_rate):
        return no_threshold()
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
