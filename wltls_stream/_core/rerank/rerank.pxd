# The reranker scores a shortlist of classes by pair features, and turns the scores into probabilities.

from libc.stdint cimport int32_t, uint32_t

from ..base.arena cimport Arena, Capacity
from ..base.classes cimport Class, ClassTotals
from ..base.context cimport Context
from ..base.decay cimport Clock, count_decay
from ..base.hash_table cimport HashTable
from ..base.selection cimport Candidates, Sorter
from .example_terms cimport ExampleTerms, TermErrors, Votes
from .inverted_index cimport Term, TermRecord
from .labels cimport LabelSet
from .shortlist cimport (
    MAX_FINALISTS, N_RANKERS, N_TAG_RANKERS, RankerKind, Residuals, Shortlist, SigmoidRanker, SoftmaxRanker,
    position_of,
)


cdef enum:
    MAX_FREQUENT_TAGS = 128
    MAX_HINTED = 32
    MAX_REJECTED = 4  # It must be at least the fingerprint table's MAX_LABEL_KEYS, since each key can be a rejection.


cdef struct TagBias:
    float value
    float squares  # AdaGrad's sum of squared gradients.


cdef struct SigmoidHead:
    SigmoidRanker rankers[N_TAG_RANKERS]
    int32_t frequent_tags[MAX_FREQUENT_TAGS]  # Class ids plus one, in about the order of their frequency, then zeros.
    TagBias* biases  # For each class id.
    size_t biases_capacity


cdef struct Reranker:
    const Head* head
    HashTable terms  # The inverted index. A model without the reranker has it too, for its edge weights.
    # A tagger has the softmax rankers too, because its files do, but it never scores by them.
    SoftmaxRanker by_terms
    SoftmaxRanker by_rare_terms
    SoftmaxRanker* by_vectors  # BY_VECTOR and BY_BOTH. It is NULL until the dense index starts.
    SigmoidHead* sigmoid  # It is NULL in a classifier.


# What the caller knows about an example's answer before it is scored.
cdef struct Hints:
    int32_t classes[MAX_HINTED]  # These should be listed.
    int n
    int32_t latest_class  # That of the last example that was learned, or NO_CLASS.
    bint is_mixed_in  # If set, a probability is `model_share` of the head's, plus the class's item of `shares`.
    double model_share
    double shares[MAX_HINTED]
    int32_t rejected[MAX_REJECTED]  # These canonical classes are known to be wrong.
    int n_rejected
    double missed_tags  # How many right tags a shortlist is expected to miss.


# The answer to an example. A label's probability is `probability_at` its position, or `unlisted` if it has none.
cdef struct Probabilities:
    int32_t* classes  # For each position, the canonical class, or NO_CLASS if an earlier position has that too.
    float* shares
    double scale
    double unlisted
    Py_ssize_t best  # The position of the highest probability.
    double of_none  # The part of `unlisted` that is each label's even share of the probability of "none of these".
    bint is_second_choice  # A class was rejected for this example, and it has had no label. It may well have none.
    bint is_none  # That is likelier than any label, or every listed label has been rejected.


# The best classes, in order.
cdef struct TopClasses:
    int32_t* classes
    double* probabilities
    Candidates candidates  # Their ids are positions.
    Sorter sorter


# Which of the reranker's weights learn from an example, and how fast.
cdef struct RerankPlan:
    bint updates_rankers  # The tags' biases learn with them.
    bint updates_term_weights
    bint updates_term_class_weights
    double lr
    bint damps_absent_tags  # A wrong tag is lowered less for each example by which it is overdue.


# A larger block, into which a term moves when the example is committed.
cdef struct ReservedBlock:
    Term* block
    Py_ssize_t term


cdef struct RerankWorkspace:
    ExampleTerms terms
    ReservedBlock* reserved_blocks
    Py_ssize_t n_reserved
    Py_ssize_t reserved_bytes  # By so much the model will grow.
    Votes votes
    Shortlist shortlist  # It has the listed classes, and their scores by terms. It is empty until it is made.
    Shortlist by_rare_terms
    Shortlist finalists  # It is empty if the whole shortlist was scored by all terms.
    int32_t finalist_positions[MAX_FINALISTS]
    TermErrors term_errors
    Shortlist by_vector
    Shortlist by_both
    const Shortlist* scored[<int>N_RANKERS]  # The shortlists that were scored for this example, in that order.
    int n_scored
    const Shortlist* final_scores  # They give the answer, for the whole shortlist.
    Hints hints
    Probabilities probabilities
    TopClasses top
    Residuals residuals


# A head turns pair features into probabilities: a softmax for classes, or a sigmoid for each tag.
cdef struct Head:
    void (*score)(
        const Reranker* reranker, RerankWorkspace* work, Shortlist* shortlist, const Context* context,
        double usual_log_count,
    ) noexcept nogil
    void (*find_probabilities)(RerankWorkspace* work, const Context* context) noexcept nogil
    void (*update)(
        Reranker* reranker, RerankWorkspace* work, LabelSet* labels, const Context* context, const RerankPlan* plan
    ) noexcept nogil


cdef bint reranker_init(Reranker* reranker, const Context* context) noexcept nogil
cdef void reset_ranker(Reranker* reranker, RankerKind kind) noexcept nogil
cdef void inflate_covariance(Reranker* reranker, RankerKind kind, double decay) noexcept nogil
cdef bint reranker_reserve_classes(Reranker* reranker, size_t id_bound) noexcept nogil
cdef void reranker_reset_class(Reranker* reranker, int32_t class_id) noexcept nogil
cdef bint reranker_reserve_vectors(Reranker* reranker) noexcept nogil
cdef size_t reranker_bytes(const Reranker* reranker, bint has_vectors) noexcept nogil
cdef void reranker_free(Reranker* reranker) noexcept nogil
cdef void lay_out_rerank(RerankWorkspace* work, Arena* arena, const Context* context, Capacity capacity) noexcept nogil
cdef bint reserve_lists(RerankWorkspace* work, size_t n_rare_postings, size_t n_common, size_t n_listed) noexcept nogil

# Prediction.
cdef void add_hinted_classes(RerankWorkspace* work, Py_ssize_t length) noexcept nogil
cdef void add_frequent_tags(const Reranker* reranker, Shortlist* shortlist, int n, Py_ssize_t length) noexcept nogil
cdef void add_voted_classes(RerankWorkspace* work, const Context* context, Py_ssize_t length) noexcept nogil
cdef void start_scoring(RerankWorkspace* work) noexcept nogil
cdef void score_by_terms(
    const Reranker* reranker, RerankWorkspace* work, const Context* context, double usual_log_count,
    Py_ssize_t max_finalists,
) noexcept nogil
cdef void score_shortlist(
    const Reranker* reranker, RerankWorkspace* work, Shortlist* shortlist, const Context* context,
    double usual_log_count,
) noexcept nogil
cdef void restrict_probabilities(RerankWorkspace* work, const Context* context, double unlisted_share) noexcept nogil
cdef Py_ssize_t top_listed(RerankWorkspace* work, Py_ssize_t k, double min_probability=*) noexcept nogil

# Learning: match the labels, reserve, and then cancel, or update the head, move the terms and commit.
cdef void match_labels(LabelSet* labels, const RerankWorkspace* work, const Context* context) noexcept nogil
cdef bint reserve_terms(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, const Context* context, bint allows_singletons
) noexcept nogil
cdef void cancel_terms(RerankWorkspace* work) noexcept nogil
cdef Py_ssize_t move_terms(Reranker* reranker, RerankWorkspace* work, const Context* context) noexcept nogil
cdef void commit_terms(
    Reranker* reranker, RerankWorkspace* work, const LabelSet* labels, Context* context, double weight,
    double count,
) noexcept nogil

# One term.
cdef Term* term_allocate(unsigned n, unsigned dense_slots) noexcept nogil
cdef void term_decay(Term* term, float decay) noexcept nogil
cdef void term_decay_class(
    TermRecord* record, const Context* context, uint32_t* value, float decay, ClassTotals* totals
) noexcept nogil
cdef void term_drop_tombstoned(TermRecord* record, const Context* context) noexcept nogil
cdef void term_prune(TermRecord* record, float threshold) noexcept nogil
cdef size_t pruned_term_bytes(const TermRecord* record, float threshold, size_t pruned_row_bytes) noexcept nogil


cdef inline double probability_at(const Probabilities* probabilities, Py_ssize_t position) noexcept nogil:
    return min(1.0, probabilities.scale * probabilities.shares[position] + probabilities.unlisted)


cdef inline double confidence_at(const Probabilities* probabilities, Py_ssize_t position) noexcept nogil:
    """Return the probability that a label is right, where "none of these" may be right instead."""
    return 0 if probabilities.is_second_choice else probability_at(probabilities, position) - probabilities.of_none


cdef inline void add_to_shortlist(Shortlist* shortlist, int32_t class_id, Py_ssize_t length) noexcept nogil:
    """List the class, unless it is listed already or the shortlist has reached that length."""
    if class_id >= 0 and shortlist.n < length and position_of(shortlist, class_id) < 0:
        shortlist.classes[shortlist.n] = class_id
        shortlist.n += 1


cdef inline void apply_class_decay(Class* record, const Clock* clock) noexcept nogil:
    """Apply the forgetting since the class's epoch to its totals."""
    cdef double decay = count_decay(clock, record.epoch, record.totals.examples)
    record.epoch = clock.epoch
    record.totals.examples *= decay
    record.totals.sum *= decay
    record.totals.squares *= decay * decay
