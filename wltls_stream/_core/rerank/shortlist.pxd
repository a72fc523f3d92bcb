# The shortlist, and the rankers that score it. A position is an index into the shortlist. The kernels work on chunks of
# sixteen positions, so each array is padded to whole chunks.

from libc.stdint cimport int32_t

from .pair_features cimport MAX_PAIR_FEATURES, MAX_TAG_FEATURES


cdef enum:
    N_RECALL_FEATURES = 5
    N_TAG_RANKERS = 3  # A tagger has no first stage.
    MAX_FINALISTS = 16


cdef enum RankerKind:  # Each ranker has its own pair features and weights. The order is part of the file format.
    BY_VECTOR
    BY_BOTH  # It combines the scores by vector and by terms.
    BY_TERMS
    BY_RARE_TERMS  # This first stage chooses the finalists, which BY_TERMS then scores.
    N_RANKERS


# A linear model over pair features, under a softmax. It learns by second-order steps.
cdef struct SoftmaxRanker:
    double weights[MAX_PAIR_FEATURES]
    double covariance[MAX_PAIR_FEATURES][MAX_PAIR_FEATURES]
    # A logistic regression gives the probability that the right class is on the shortlist at all.
    double recall_weights[N_RECALL_FEATURES]
    double recall_covariance[N_RECALL_FEATURES][N_RECALL_FEATURES]


# A linear model over pair features, under a sigmoid. It learns by Newton's method.
cdef struct SigmoidRanker:
    double weights[MAX_TAG_FEATURES]
    double curvature[MAX_TAG_FEATURES][MAX_TAG_FEATURES]  # Of the recent loss. Only the lower triangle is used.


# The listed classes as one ranker scores them. All but the finalists share one array of classes.
cdef struct Shortlist:
    RankerKind kind
    int32_t* classes  # The padding repeats the first class.
    Py_ssize_t n
    float* examples  # These three are each class's totals, after forgetting.
    float* sums
    float* squares
    int n_features
    float* features[MAX_TAG_FEATURES]  # For each pair feature, its value at each position.
    float* priors  # The part of each score that is not learned.
    float* probs  # Dividing by `normaliser` gives the probabilities within the shortlist. The padding has 0.
    double normaliser  # It is 1 for tags, whose probabilities are independent.
    Py_ssize_t best  # The position of the highest score.
    double recall_features[N_RECALL_FEATURES]
    double p_in_shortlist  # The probability that the right class is listed. It is 1 for tags.


# The sigmoid head's errors at each position. The padding has 0.
cdef struct Residuals:
    float* errors  # The target less the probability.
    float* slopes  # The sigmoid's derivative, with a floor.


cdef inline Py_ssize_t position_of(const Shortlist* shortlist, int32_t class_id) noexcept nogil:
    """Return the class's position, or -1 if it is not listed."""
    cdef Py_ssize_t i, position = -1
    for i in range(shortlist.n):
        position = i if shortlist.classes[i] == class_id else position
    return position
