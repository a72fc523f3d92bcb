# Telling off-topic input from the model's own traffic. A softmax only compares the classes, so with few of them it is
# sure of almost anything. Off-topic input shows instead by how little it resembles even its best class.

cdef void add_similarity(SimilaritySums* sums, Similarity similarity, double weight, double decay) noexcept nogil:
    """Add an on-topic example's similarity, after decaying the sums of its kind."""
    cdef int kind = similarity.kind
    if kind != NOT_MEASURED:
        sums.weights[kind] = decay * sums.weights[kind] + weight
        sums.values[kind] = decay * sums.values[kind] + weight * similarity.value
        sums.squares[kind] = decay * sums.squares[kind] + weight * similarity.value * similarity.value


cdef bint is_off_topic(const Stream* stream, Similarity similarity) noexcept nogil:
    """Return whether the similarity is far below those of the recent on-topic examples.

    The share of the mean spares a stream whose similarities hardly vary, and the deviations one where they vary widely.
    """
    cdef const SimilaritySums* sums = &stream.results.similarities
    cdef int kind = similarity.kind
    if kind == NOT_MEASURED or sums.weights[kind] < tuning.MIN_THRESHOLD_ANSWERS:
        return False
    cdef double mean = sums.values[kind] / sums.weights[kind]
    if similarity.value >= tuning.OFF_TOPIC_SHARE * mean:
        return False
    cdef double variance = max(sums.squares[kind] / sums.weights[kind] - mean * mean, 0.0)
    return similarity.value < mean - tuning.OFF_TOPIC_DEVIATIONS * sqrt(variance)
