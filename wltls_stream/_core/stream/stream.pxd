# Real streams are untidy: they repeat examples, come sorted by label, and drift. An online learner overfits its
# latest examples, so this part keeps statistics of the stream and returns a plan for each example. The plan says how
# much the example counts and which parts learn from it. No other part knows why.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..base.context cimport Context
from ..dense.dense cimport DensePlan, DenseWorkspace
from ..features.example cimport Example
from ..features.features cimport Featuriser
from ..rerank.labels cimport LabelSet
from ..rerank.rerank cimport Hints, RerankPlan, RerankWorkspace
from .fingerprint_table cimport MAX_LABEL_KEYS, FingerprintTable
from .holdout cimport Holdout, HoldoutExample, HoldoutFeature


cdef enum:  # This is part of the file format.
    N_CONFIDENCE_BINS = 80


cdef struct Plan:
    double weight  # The example's weight, relative to the usual one.
    double count  # How much it adds to the counts of its terms, whatever its weight: 1, or less for a duplicate.
    double sum_weight  # The product of the two, which is its weight in the edges and the postings.
    int32_t outdated_class  # The class that was wrongly and confidently predicted, or NO_CLASS.
    bint updates_edges
    RerankPlan rerank
    DensePlan dense
    bint corrects_old_labels  # Classes that pass `is_old_label` drop their exemplar of this very example.
    bint replays_other_classes  # The edges replay another class, and exemplars are replayed with a fresh search.


# The share of examples that brought something new, over a short window and over a long one.
cdef struct NewItemRate:
    double recent
    double usual


cdef struct DuplicateStats:
    # A conflict is an input that has come before, and now has a label that is new to it.
    double conflicts_per_repeat
    double conflicts_per_example  # This counts only exact matches.
    double log_concentrations[2]  # For examples that have had one label key, and for those that have had several.
    NewItemRate new_fingerprints  # This is the share of examples that were not duplicates.
    NewItemRate new_postings  # This is the share of those that brought a known rare word to a new class.


cdef struct LabelRuns:
    uint64_t latest_class  # Its id plus one, or 0 for none.
    uint64_t run_length  # The examples in a row that it has had.
    uint64_t n_examples_in_runs
    double early_share  # The share of the latest labels that came back far sooner than their frequency predicts.
    uint64_t n_untagged  # A tagger's examples without tags count as a class here, whose id is NO_CLASS.


cdef struct ClassSizes:
    double usual_log_count  # A class with a lower logarithm of its examples is rare.
    double rare_share  # The share of the latest examples that were of rare classes.


# Recent answers by their confidence. The bins are finer towards 1, and all counts decay with each example.
cdef struct Histogram:
    float answers[N_CONFIDENCE_BINS]
    float squared_weights[N_CONFIDENCE_BINS]  # They say how far the weighted counts can be off by chance.
    float mistakes[N_CONFIDENCE_BINS]


# Decaying counts of a tagger's tags, over the examples that were not duplicates.
cdef struct TagCounts:
    double hits
    double chosen
    double given


cdef enum SimilarityKind:  # Each kind has a scale of its own. The order is part of the file format.
    OF_TERMS
    OF_VECTOR
    OF_BOTH
    N_SIMILARITY_KINDS
    NOT_MEASURED


# How much an example resembles the examples of its best class.
cdef struct Similarity:
    SimilarityKind kind
    double value


# Decaying sums over the similarities of the recent examples of known classes, for each kind.
cdef struct SimilaritySums:
    double weights[<int>N_SIMILARITY_KINDS]
    double values[<int>N_SIMILARITY_KINDS]
    double squares[<int>N_SIMILARITY_KINDS]


# The results of predicting each example just before it was learned.
cdef struct Results:
    double accuracy
    double accuracy_weight  # The decayed sum of the weights of the results behind `accuracy`.
    double shortlist_recall
    uint64_t n_duplicates
    double duplicate_share
    Histogram histogram  # A duplicate counts here by its novelty.
    SimilaritySums similarities  # A tagger has none.
    # Only a tagger has the rest.
    double mean_tags
    double histogram_tags  # The tags that were given over the time that the histogram covers.
    TagCounts tag_counts


cdef struct Stream:
    FingerprintTable fingerprints
    DuplicateStats duplicates
    LabelRuns runs
    ClassSizes class_sizes
    Holdout holdout
    Results results
    uint64_t n_rejections  # While it is 0, no example is looked up for rejected classes.


# The lowest confidence at which answers can be trusted to have a wanted precision.
cdef struct Threshold:
    bint has_evidence
    double confidence  # It is infinite if no confidence will do.
    double coverage
    double hits  # The right answers that reach it.


# The label keys that an example's fingerprint has had.
cdef struct Match:
    int n
    int32_t label_keys[MAX_LABEL_KEYS]
    int counts[MAX_LABEL_KEYS]
    int total_count
    int32_t latest_key
    int latest_count
    bint is_exact  # Otherwise the keys are those of its loose fingerprint.
    bint may_be_copy  # The match is exact, or the loose fingerprint has had only one label.
    bint is_frequent
    bint is_trusted  # A classifier answers it from its earlier labels too.
    double concentration


# How an example's labels came about.
cdef struct Sample:
    double weight
    double result_weight  # The number of cases for which its result stands, where only some are checked.
    bint was_served  # The caller records the answer that was served, in place of the present prediction.
    bint is_guess  # Nobody gave its label. It is the model's next best, after its answer was rejected.


# One answer, and whether it was right.
cdef struct Result:
    double confidence
    bint is_right


# An answer to an example that was scored and not learned.
cdef struct HeldOutResult:
    Result result
    Similarity similarity
    bint is_of_old_class  # Its label is one of the model's classes, so it is on topic.
    double weight


# What the stream may read of the example that is to be learned.
cdef struct Observation:
    const Example* example
    const LabelSet* labels
    RerankWorkspace* rerank  # Only its scratch memory is written.
    const DenseWorkspace* dense
    bint is_known  # The example is familiar enough to be answered at a precision.
    Similarity similarity
    Sample sample  # Its weight is relative to the usual one.
    uint64_t random_state  # As it was before the example's new classes were added.
    size_t max_holdout_bytes  # The most that the held-out examples may take.


cdef struct StreamWorkspace:
    uint64_t exact_fingerprint  # Of the features and their values.
    uint64_t loose_fingerprint  # Of the features alone, less the id-like ones. It is 0 if those would say too little.
    Match match

    # `plan_example` writes the rest, and `commit_stream` uses it.
    int32_t label_key
    bint is_duplicate  # It has come before with these labels.
    bint is_mispredicted_again  # It had these labels the last time too, and the ranker still doubts them.
    bint is_repeated_correction  # It is mispredicted again, and it once had other labels.
    double likelihood  # The ranker's probability for its labels, if it has had them before.
    double novelty  # How much it has to teach, from 0 for a sure duplicate to 1 for a new example.
    bint is_in_second_pass
    bint is_seeding
    bint is_in_run
    bint is_held_out
    LabelRuns next_runs
    ClassSizes next_class_sizes
    HoldoutFeature* reserved_features
    HoldoutExample* reserved_examples


cdef void stream_init(Stream* stream) noexcept nogil
cdef size_t stream_bytes(const Stream* stream) noexcept nogil
cdef void stream_shrink(Stream* stream, size_t limit, uint64_t* random_state) noexcept nogil
cdef void stream_forget_class(Stream* stream, const Context* context, int32_t class_id) noexcept nogil
cdef void stream_remove_class(Stream* stream, int32_t class_id) noexcept nogil
cdef void stream_free(Stream* stream) noexcept nogil
cdef bint fingerprints_reserve(FingerprintTable* table, size_t size) noexcept nogil

# Prediction. The first function starts a cache miss that the second waits for, so other work should come between them.
cdef void fingerprint_example(
    const Stream* stream, StreamWorkspace* work, const Featuriser* featuriser, const Example* example,
    bint has_rare_feature, const DenseWorkspace* dense,
) noexcept nogil
cdef void find_hints(const Stream* stream, StreamWorkspace* work, const Context* context, Hints* hints) noexcept nogil
cdef Threshold threshold_for(const Stream* stream, const Context* context, double precision) noexcept nogil
cdef double tag_threshold(const Stream* stream) noexcept nogil
cdef bint is_off_topic(const Stream* stream, Similarity similarity) noexcept nogil
cdef bint is_duplicate(const StreamWorkspace* work, const Context* context, const LabelSet* labels) noexcept nogil
cdef double usual_duplicate_share(const Stream* stream) noexcept nogil

# Learning: plan, reserve, and then commit or cancel.
cdef Plan plan_example(
    const Stream* stream, StreamWorkspace* work, const Context* context, const Observation* seen
) noexcept nogil
cdef bint reserve_stream(Stream* stream, StreamWorkspace* work, Py_ssize_t n_features, size_t limit) noexcept nogil
cdef void cancel_stream(StreamWorkspace* work) noexcept nogil
cdef int32_t commit_stream(
    Stream* stream, StreamWorkspace* work, Context* context, const Observation* seen, const Plan* plan, size_t limit
) noexcept nogil
cdef bint is_old_label(
    const StreamWorkspace* work, const Context* context, const LabelSet* labels, int32_t class_id
) noexcept nogil
cdef bint was_confident_mistake(const Stream* stream, uint32_t example_number, int32_t class_id) noexcept nogil
cdef bint make_room_for_rejection(Stream* stream, size_t limit) noexcept nogil
cdef void remember_rejection(Stream* stream, const StreamWorkspace* work, int32_t class_id) noexcept nogil
cdef void record_served(Stream* stream, const Result* results, int n, double n_tags, double weight) noexcept nogil
cdef void replace_results(Stream* stream, const HeldOutResult* results, Py_ssize_t n, double n_tags) noexcept nogil
cdef const HoldoutExample* draw_held_out(const Stream* stream, Context* context) noexcept nogil
cdef double held_out_decay(const Stream* stream) noexcept nogil
cdef void count_tags(Stream* stream, const Context* context, Py_ssize_t n_tags) noexcept nogil


cdef inline int32_t latest_class(const Stream* stream) noexcept nogil:
    """Return the class of the latest example, or NO_CLASS."""
    return <int32_t>stream.runs.latest_class - 1
