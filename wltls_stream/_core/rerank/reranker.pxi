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
    reset_ranker(reranker, BY_RARE_TERMS)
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
    if kind < BY_TERMS:
        return &reranker.by_vectors[<int>kind]
    return <SoftmaxRanker*>(&reranker.by_terms if kind == BY_TERMS else &reranker.by_rare_terms)


cdef size_t reranker_bytes(const Reranker* reranker, bint has_vectors) noexcept nogil:
    """Return what the budget counts beyond the rankers by terms. A tag's bias is counted with its class."""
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
    for feature in range(pair.MAX_TAG_FEATURES):
        shortlist.features[feature] = <float*>take(arena, k, 4)


cdef inline float* take_floats(Arena* arena, size_t n) noexcept nogil:
    return <float*>take_with_slack(arena, n, 4)


cdef void lay_out_terms(ExampleTerms* terms, Arena* arena, size_t n) noexcept nogil:
    terms.hashes = <uint64_t*>take(arena, n, 8)
    terms.scrambled = <uint32_t*>take(arena, n, 4)
    terms.found = <TermRecord**>take(arena, n, sizeof(TermRecord*))
    terms.term_of_entry = <int32_t*>take(arena, n, 4)
    terms.entry_of_term = <int32_t*>take(arena, n, 4)
    terms.records = <TermRecord**>take(arena, n, sizeof(TermRecord*))
    terms.blocks = <Term**>take(arena, n, sizeof(Term*))
    terms.values, terms.decays, terms.counts = take_floats(arena, n), take_floats(arena, n), take_floats(arena, n)
    terms.labels, terms.sums, terms.sizes = take_floats(arena, n), take_floats(arena, n), take_floats(arena, n)
    terms.weights, terms.weight_squares = take_floats(arena, n), take_floats(arena, n)
    terms.posting_squares = take_floats(arena, n)


cdef void lay_out_postings(ExampleTerms* terms, Arena* arena, size_t n, size_t k) noexcept nogil:
    """Lay out the arrays that only a model with the reranker needs, for n terms and k listed classes."""
    for i in range(N_TERM_SUMS):
        terms.factors[i] = take_floats(arena, n)
    terms.certainties, terms.steps = take_floats(arena, n), take_floats(arena, n)
    terms.rare_factors = <float*>take(arena, N_TERM_SUMS * n, 4)
    terms.gathered = <uint32_t*>take_with_slack(arena, n, 4)
    terms.overflowed = <int32_t*>take_with_slack(arena, n, 4)
    terms.addresses = <uint32_t**>take(arena, n + 1, sizeof(uint32_t*))
    terms.common = <CommonPostings*>take(arena, n, sizeof(CommonPostings))
    terms.rare_sums = <float*>take(arena, N_TERM_SUMS * k, 4)
    terms.best_rare_estimates = <float*>take(arena, k, 4)


cdef void lay_out_votes(Votes* votes, Arena* arena, size_t n, unsigned max_term_classes) noexcept nogil:
    cdef size_t max_voted = min(<size_t>VOTE_SLOTS, max_term_classes * n + 1)
    votes.max_term_classes = max_term_classes
    votes.classes = <int32_t*>take(arena, VOTE_SLOTS, 4)
    votes.totals = <float*>take(arena, VOTE_SLOTS, 4)
    votes.used_slots = <int32_t*>take(arena, max_voted, 4)
    votes.winners = take_candidates(arena, max_voted)
    lay_out_sorter(&votes.sorter, arena, max_voted)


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
    lay_out_terms(&work.terms, arena, capacity.features)
    work.reserved_blocks = <ReservedBlock*>take(arena, capacity.features, sizeof(ReservedBlock))
    if not context.has_reranker:
        return
    lay_out_postings(&work.terms, arena, capacity.features, k)
    work.terms.is_for_tags = context.is_multilabel
    cdef unsigned max_term_classes = tuning.MAX_VOTING_TERM_TAGS if context.is_multilabel else MAX_RARE_CLASSES
    lay_out_votes(&work.votes, arena, capacity.features, max_term_classes)
    work.terms.positions = <uint32_t*>work.votes.classes  # Each of the two kernels leaves this table empty.
    lay_out_list(&work.by_rare_terms, arena, BY_RARE_TERMS, classes, k)
    lay_out_list(&work.finalists, arena, BY_TERMS, <int32_t*>take(arena, MAX_FINALISTS, 4), MAX_FINALISTS)
    work.term_errors.errors, work.term_errors.lowered = <float*>take(arena, k, 4), <float*>take(arena, k, 4)


cdef bint reserve_lists(RerankWorkspace* work, size_t n_rare_postings, size_t n_common, size_t n_listed) noexcept nogil:
    """Make room for the rare postings, and a bit for each common term and listed class."""
    cdef ExampleTerms* terms = &work.terms
    cdef size_t rare_size = (n_rare_postings + LISTED_AT_ONCE) * sizeof(RarePosting)
    cdef size_t matches_size = padded(n_common) // 8 * n_listed
    if rare_size > terms.rare_capacity and not grow(<void**>&terms.rare, &terms.rare_capacity, rare_size):
        return False
    return matches_size <= terms.matches_capacity or grow(<void**>&terms.matches, &terms.matches_capacity, matches_size)
