# Making a reranker with one of the two heads, and its memory.

cdef Head SOFTMAX_HEAD = Head(score=softmax_score, find_probabilities=softmax_probabilities, update=softmax_update)
cdef Head SIGMOID_HEAD = Head(score=sigmoid_score, find_probabilities=sigmoid_probabilities, update=sigmoid_update)

cdef enum:  # The budget counts fixed sizes, so that a new field in a struct prunes no saved model.
    SIGMOID_HEAD_BYTES = 7112
    VECTOR_RANKERS_BYTES = 4864


cdef bint reranker_init(Reranker* reranker, const Context* context) noexcept nogil:
    """Set up a zeroed reranker. Return False if there is no memory."""
    cdef SigmoidRanker* rankers
    reset_ranker(reranker, BY_TERMS)
    if not context.has_reranker:  # PATH_SCORE is then the only feature.
        memset(&reranker.by_terms.weights[1], 0, 8 * (MAX_PAIR_FEATURES - 1))
    reranker.head = &SIGMOID_HEAD if context.is_multilabel else &SOFTMAX_HEAD
    if not context.is_multilabel:
        return True
    reranker.sigmoid = <SigmoidHead*>allocate_zeroed(sizeof(SigmoidHead))
    if reranker.sigmoid == NULL:
        return False
    rankers = reranker.sigmoid.rankers
    for i in range(MAX_PAIR_FEATURES):
        rankers[<int>BY_TERMS].weights[i] = (
            tuning.SIGMOID_TERM_WEIGHTS[i] if context.has_reranker else tuning.SIGMOID_PATH_WEIGHTS[i]
        )
        rankers[<int>BY_VECTOR].weights[i] = tuning.SIGMOID_VECTOR_WEIGHTS[i]
        rankers[<int>BY_BOTH].weights[i] = tuning.SIGMOID_COMBINED_WEIGHTS[i]
    return True


cdef bint reranker_reserve_classes(Reranker* reranker, size_t id_bound) noexcept nogil:
    cdef SigmoidHead* head = reranker.sigmoid
    return head == NULL or grow(<void**>&head.biases, &head.biases_capacity, id_bound * sizeof(TagBias))


cdef void reranker_reset_class(Reranker* reranker, int32_t class_id) noexcept nogil:
    """Forget what the head knows of one class. Its postings are not touched."""
    if reranker.sigmoid:
        reranker.sigmoid.biases[class_id] = TagBias(value=0, squares=0)
        drop_frequent_tag(reranker.sigmoid, class_id)


cdef bint reranker_reserve_vectors(Reranker* reranker) noexcept nogil:
    if reranker.by_vectors == NULL:
        reranker.by_vectors = <SoftmaxRanker*>allocate_zeroed(2 * sizeof(SoftmaxRanker))
    return reranker.by_vectors != NULL


cdef inline SoftmaxRanker* softmax_ranker(const Reranker* reranker, RankerKind kind) noexcept nogil:
    return <SoftmaxRanker*>&reranker.by_terms if kind == BY_TERMS else &reranker.by_vectors[<int>(kind == BY_BOTH)]


cdef size_t reranker_bytes(const Reranker* reranker, bint has_vectors) noexcept nogil:
    """Return what the budget counts beyond the ranker by terms. A tag's bias is counted with its class."""
    return (SIGMOID_HEAD_BYTES if reranker.sigmoid else 0) + (VECTOR_RANKERS_BYTES if has_vectors else 0)


cdef void reranker_free(Reranker* reranker) noexcept nogil:
    release(reranker.by_vectors)
    if reranker.sigmoid:
        release(reranker.sigmoid.biases)
        release(reranker.sigmoid)


cdef void lay_out_list(Shortlist* shortlist, Arena* arena, RankerKind kind, int32_t* classes, size_t k) noexcept nogil:
    shortlist.kind, shortlist.classes = kind, classes
    shortlist.examples = <float*>take(arena, k, 4)
    shortlist.sums = <float*>take(arena, k, 4)
    shortlist.squares = <float*>take(arena, k, 4)
    shortlist.priors = <float*>take(arena, k, 4)
    shortlist.probs = <float*>take(arena, k, 4)
    shortlist.scratch = <float*>take(arena, k, 4)
    for feature in range(MAX_PAIR_FEATURES):
        shortlist.features[feature] = <float*>take(arena, k, 4)


cdef void lay_out_terms(RerankWorkspace* work, Arena* arena, size_t n, unsigned max_term_classes) noexcept nogil:
    cdef size_t max_voted = min(<size_t>VOTE_SLOTS, max_term_classes * n)
    work.terms.terms = <Term**>take(arena, n, sizeof(Term*))
    work.terms.updated = <Posting**>take(arena, n, sizeof(Posting*))
    work.terms.values = <float*>take(arena, n, 4)
    work.terms.decays = <float*>take(arena, n, 4)
    work.reserved_terms = <Term**>take(arena, n, sizeof(Term*))
    work.votes.max_term_classes = max_term_classes
    work.votes.classes = <int32_t*>take(arena, VOTE_SLOTS, 4)
    work.votes.totals = <float*>take(arena, VOTE_SLOTS, 4)
    work.votes.used_slots = <int32_t*>take(arena, max_voted, 4)
    work.votes.winners = take_candidates(arena, max_voted)
    lay_out_sorter(&work.votes.sorter, arena, max_voted)


cdef void lay_out_rerank(RerankWorkspace* work, Arena* arena, const Context* context, Capacity capacity) noexcept nogil:
    cdef size_t k = capacity.classes
    cdef int32_t* classes = <int32_t*>take(arena, k, 4)
    lay_out_list(&work.shortlist, arena, BY_TERMS, classes, k)
    work.probabilities.classes = <int32_t*>take(arena, k, 4)
    work.probabilities.shares = <float*>take(arena, k, 4)
    work.top.classes = <int32_t*>take(arena, k, 4)
    work.top.probabilities = <double*>take(arena, k, 8)
    work.top.candidates = take_candidates(arena, k)
    lay_out_sorter(&work.top.sorter, arena, k)
    if capacity.has_vectors:
        lay_out_list(&work.by_vector, arena, BY_VECTOR, classes, k)
        lay_out_list(&work.by_both, arena, BY_BOTH, classes, k)
    if context.is_multilabel:
        work.residuals.errors = <float*>take(arena, k, 4)
        work.residuals.slopes = <float*>take(arena, k, 4)
    if context.has_reranker:
        lay_out_terms(
            work, arena, capacity.features,
            tuning.MAX_VOTING_TERM_TAGS if context.is_multilabel else tuning.MAX_VOTING_TERM_CLASSES,
        )


cdef bint reserve_matches(RerankWorkspace* work, Py_ssize_t n_terms, Py_ssize_t n_listed) noexcept nogil:
    """Make room for a bit for each term and listed class. That product can be large, so it is not in the arena."""
    return grow(<void**>&work.terms.matches, &work.terms.matches_capacity, padded(n_listed) // 8 * n_terms)
