# The tagger's head: a sigmoid for each listed tag. Each `add_*_features` function extends the pair features that its
# ranker shares with the softmax head.

cdef inline float largest(const float* values, Py_ssize_t n) noexcept nogil:
    cdef float tops[4]  # Four running maxima do not wait for each other.
    tops[0] = tops[1] = tops[2] = tops[3] = values[0]
    for i in range(n):
        tops[i & 3] = max(tops[i & 3], values[i])
    return max(max(tops[0], tops[1]), max(tops[2], tops[3]))


cdef inline void write_linear(Shortlist* shortlist, int feature, int source, float factor, float shift) noexcept nogil:
    cdef const float* values = shortlist.features[source]
    cdef float* written = shortlist.features[feature]
    for i in range(padded(shortlist.n)):
        written[i] = values[i] * factor + shift


cdef inline void write_constant(Shortlist* shortlist, int feature) noexcept nogil:
    cdef float* written = shortlist.features[feature]
    for i in range(padded(shortlist.n)):
        written[i] = 1


cdef inline void write_gap_to_best(Shortlist* shortlist, int feature, int source) noexcept nogil:
    write_linear(shortlist, feature, source, 1, -largest(shortlist.features[source], shortlist.n))


cdef inline void write_biases(Shortlist* shortlist, int feature, const TagBias* biases) noexcept nogil:
    for i in range(padded(shortlist.n)):
        shortlist.features[feature][i] = biases[shortlist.classes[i]].value


cdef inline void make_log_frequency(Shortlist* shortlist, int log_count, const Context* context) noexcept nogil:
    """Turn a log count into the log of a share of the examples, which stays the same while the stream grows."""
    write_linear(shortlist, log_count, log_count, 1, -natural_log(max(context.effective_examples, 1.0)))


cdef inline void write_best_association(Shortlist* shortlist) noexcept nogil:
    cdef const float* best = shortlist.features[pair.BEST_ESTIMATE]
    cdef float* written = shortlist.features[pair.BEST_ASSOCIATION]
    cdef float one = 1
    for i in range(padded(shortlist.n)):
        written[i] = min(best[i] * sqrtf(best[i] / (shortlist.examples[i] + one)), one)


cdef void add_term_features(Shortlist* shortlist, const Context* context, const TagBias* biases) noexcept nogil:
    cdef float best_cosine = largest(shortlist.features[pair.COSINE], shortlist.n)
    make_log_frequency(shortlist, pair.LOG_EXAMPLES, context)
    write_gap_to_best(shortlist, pair.PATH_SCORE, pair.PATH_SCORE)
    write_best_association(shortlist)
    write_constant(shortlist, pair.TERM_CONSTANT)
    write_linear(shortlist, pair.RELATIVE_COSINE, pair.COSINE, 1 / (best_cosine + <float>0.01), 0)
    write_biases(shortlist, pair.TERM_TAG_BIAS, biases)
    shortlist.n_features = pair.N_TERM_TAG_FEATURES


cdef void add_path_features(Shortlist* shortlist, const Context* context) noexcept nogil:
    """The caller has written MEAN_MARGIN, and LOG_EXCESS_COST before its logarithm."""
    cdef float* frequencies = shortlist.features[pair.LOG_FREQUENCY]
    for i in range(padded(shortlist.n)):
        frequencies[i] = (context.classes.records[shortlist.classes[i]].n_examples + 1.0) / (context.n_scored + 1.0)
    kernels.scaled_logs(shortlist.features[pair.LOG_EXCESS_COST], shortlist.n, 1)
    kernels.scaled_logs(frequencies, shortlist.n, 1)
    write_gap_to_best(shortlist, pair.RELATIVE_MARGIN, pair.MEAN_MARGIN)
    write_constant(shortlist, pair.PATH_CONSTANT)
    shortlist.n_features = pair.N_PATH_TAG_FEATURES


cdef void add_vector_features(Shortlist* shortlist, const Context* context, const TagBias* biases) noexcept nogil:
    make_log_frequency(shortlist, pair.VECTOR_LOG_EXAMPLES, context)
    write_constant(shortlist, pair.VECTOR_CONSTANT)
    write_gap_to_best(shortlist, pair.RELATIVE_LINEAR_SCORE, pair.LINEAR_SCORE)
    write_gap_to_best(shortlist, pair.RELATIVE_KERNEL, pair.KERNEL_POW2)
    write_biases(shortlist, pair.VECTOR_TAG_BIAS, biases)
    shortlist.n_features = MAX_PAIR_FEATURES


cdef inline float odds_of(float p) noexcept nogil:
    return (p + <float>1e-6) / (1 - p + <float>1e-6)


cdef void add_combined_features(RerankWorkspace* work) noexcept nogil:
    """Describe each tag by its logits under the other two rankers."""
    cdef Shortlist* shortlist = &work.by_both
    cdef const Shortlist* by_vector = &work.by_vector
    cdef float** features = shortlist.features
    cdef bint has_no_vector
    for i in range(padded(shortlist.n)):
        has_no_vector = i >= shortlist.n or by_vector.examples[i] == 0  # Then the vector says nothing against the tag.
        features[pair.TERMS_LOGIT][i] = odds_of(work.shortlist.probs[i])
        features[pair.VECTOR_LOGIT][i] = features[pair.TERMS_LOGIT][i] if has_no_vector else odds_of(by_vector.probs[i])
        features[pair.COMBINED_LOG_FREQUENCY][i] = by_vector.features[pair.VECTOR_LOG_EXAMPLES][i]
        features[pair.TAG_HAS_NO_VECTOR][i] = has_no_vector
    kernels.scaled_logs(features[pair.TERMS_LOGIT], shortlist.n, 1)
    kernels.scaled_logs(features[pair.VECTOR_LOGIT], shortlist.n, 1)
    write_constant(shortlist, pair.COMBINED_CONSTANT)
    shortlist.n_features = pair.N_COMBINED_TAG_FEATURES


cdef void sigmoid_score(
    const Reranker* reranker, RerankWorkspace* work, Shortlist* shortlist, const Context* context,
    double usual_log_count,
) noexcept nogil:
    """Score the tags. `usual_log_count` is not used, because each tag learns a bias of its own."""
    if shortlist.kind == BY_VECTOR:
        add_vector_features(shortlist, context, reranker.sigmoid.biases)
    elif shortlist.kind == BY_BOTH:
        add_combined_features(work)
    elif context.has_reranker:
        add_term_features(shortlist, context, reranker.sigmoid.biases)
    else:
        add_path_features(shortlist, context)
    kernels.sigmoid_scores(&reranker.sigmoid.rankers[<int>shortlist.kind], shortlist)
