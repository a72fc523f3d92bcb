# An example as the inverted index sees it. Looking its terms up copies their statistics into arrays, where the kernels
# can work on sixteen at a time, and learning writes them back.

from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t

cimport wltls_stream._core.tuning as tuning
from ..base.selection cimport Candidates, Sorter
from .inverted_index cimport Term, TermRecord


cdef enum Scaling:  # What happens to an example's values before the edges and the reranker see them.
    NO_SCALING  # This is the paper's recipe. The others end at unit length, with the constant feature.
    UNIT_LENGTH
    LOG_TIMES_IDF
    TIMES_IDF  # The featuriser has damped its values already.
    TIMES_FOCUS_AND_IDF  # Each sentence is also weighed by how much its terms say of the class.


# The sums over an example's terms from which a class's pair features come. pair_features.pxd has the formulas.
cdef enum:
    DOT_SUM  # These two are of a term's factor times y.
    SHARE_SUM
    ROOT_SUM  # These three are of a factor times the root of y.
    ROOT_SHARE_SUM
    REPEATED_SHARE_SUM
    REPEATED_MATCH_SUM  # These two are of a factor, wherever the class has the term.
    TERM_WEIGHT_SUM
    TERM_CLASS_WEIGHT_SUM  # This is of a factor times the posting's weight.
    N_TERM_SUMS


cdef enum:
    VOTE_SLOTS = 4096
    LISTED_AT_ONCE = 8  # Rare postings are listed in groups, so their list needs this many spare items.


# One posting of one of the example's rare terms.
cdef struct RarePosting:
    uint32_t* value
    int32_t owner  # Its class id, or once the shortlist is known, that class's position.
    int32_t term


# Where a common term's postings are.
cdef struct CommonPostings:
    void* start
    uint32_t size  # The number of values of a dense term, or of buckets of a hashed one.
    int32_t term


cdef struct ExampleTerms:
    Py_ssize_t n
    Py_ssize_t n_common  # The common terms come first.
    Py_ssize_t n_unknown  # The model has never had these.
    Py_ssize_t n_unrecorded  # These unknown ones do not even have an empty record.
    Py_ssize_t n_rare_postings
    bint has_stale_term  # Forgetting has not yet been applied to some term's block.
    bint is_for_tags  # Then `certainties` serve BEST_ASSOCIATION, and not BEST_ESTIMATE.
    float constant  # The scaled value of the constant feature.
    TermRecord no_record  # An unknown term points at these two, which stay empty.
    Term no_block

    # These have an item for each entry of the example.
    uint64_t* hashes
    uint32_t* scrambled
    TermRecord** found
    int32_t* term_of_entry

    # These have an item for each term, and are padded to whole chunks. The statistics are after forgetting.
    int32_t* entry_of_term
    TermRecord** records
    Term** blocks
    float* values  # Scaled. They are negative only in a model that does not split features by sign.
    float* decays
    float* counts
    float* labels
    float* sums
    float* sizes  # The number of classes.
    float* weights
    float* weight_squares
    float* posting_squares
    float* factors[N_TERM_SUMS]
    float* certainties  # Times a class's sum of the term, this is the term's own estimate of the class.
    float* rare_factors  # The rare terms' factors again, term by term.
    float* steps  # Times a class's error, this is the step of its posting's weight.
    uint32_t* gathered  # One class's values of the common terms.
    int32_t* overflowed  # Indices into `common`, of the terms in which that class's first bucket is full.
    uint32_t** addresses  # Of the values of the class `located_class`, with NULL where it has no posting.
    int32_t located_class

    CommonPostings* common  # The dense terms come first.
    Py_ssize_t n_dense
    RarePosting* rare  # Once the shortlist is known, only the first `n_hits`, which are of listed classes, are left.
    size_t rare_capacity
    Py_ssize_t n_hits

    # These have an item for each position of the shortlist.
    float* rare_sums  # N_TERM_SUMS sums over the rare terms.
    float* best_rare_estimates
    uint16_t* matches  # For each class that was scored by all terms, a bit for each common term that it has.
    size_t matches_capacity
    uint32_t* positions  # By the low bits of a listed class's id, its position plus one. Between examples, all are 0.


# The votes of an example's rare terms for the classes that have had them.
cdef struct Votes:
    unsigned max_term_classes  # A common term of up to this many classes votes too.
    bint squares_votes  # Each vote is squared, so that one strong term outvotes many weak ones.
    int32_t* classes  # A hash table of class ids plus one. Between examples it is empty.
    float* totals  # For each slot of that table.
    int32_t* used_slots
    Candidates winners  # Their ids are class ids.
    Sorter sorter


# What an example's terms learn from the errors of the classes that were scored by all terms.
cdef struct TermErrors:
    float* errors  # For each position, the target less the probability, or 0. The terms' weights learn from these.
    float* lowered  # For each position, the error if the class's postings are to be lowered, and otherwise 0.
    float squared_error  # The sum over the classes whose postings move.
    float term_lr
    float term_class_lr


cdef inline bint lacks_rare_terms(const ExampleTerms* terms) noexcept nogil:
    """Return whether hardly any terms are rare, as in an embedding. Votes and the first stage then know little."""
    return tuning.MIN_RARE_TERM_RATIO * (terms.n - terms.n_common) < terms.n
