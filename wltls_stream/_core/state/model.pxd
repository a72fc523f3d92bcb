# The whole model. predict/ reads it, and learn/ changes it.

from libc.stdint cimport int32_t, int64_t, uint64_t

from ..base.clock cimport Clock
from ..base.platform cimport padded
from ..graph.paths cimport Paths
from ..graph.trellis cimport Trellis
from ..kernels.costs cimport Loss
from ..kernels.softmax cimport Reranker
from ..store.classes cimport Classes, ClassTotals
from ..store.columns cimport Columns, Kind
from ..store.features cimport Feature
from ..store.prints cimport Prints
from ..store.probes cimport Probes
from ..store.results cimport Results
from ..store.space cimport Space
from ..store.table cimport Table
from .tagging cimport MOST_TAGS, Tagging


cdef enum Status:
    DONE
    NO_MEMORY
    LOSS_RAISED
    NO_FREE_PATH
    OVER_BUDGET
    TOO_WIDE  # A new vector column does not fit in the budget.
    WRONG_TYPE

cdef enum Assignment:  # In the order of `engine.ASSIGNMENTS`.
    BALANCED
    GREEDY
    RANDOM

cdef enum Judge:  # Each orders the shortlist by its own joint features. The last weighs the other two.
    BY_VECTOR
    BY_BOTH
    BY_TERMS

cdef enum:  # The joint features of BY_BOTH. Their order is part of the file format.
    TERMS_VERDICT
    BOTH_LOG_EXAMPLES
    BOTH_INVERSE_EXAMPLES
    VECTOR_VERDICT
    HAS_NO_VECTOR
    N_BOTH_JOINT

cdef enum:
    RIVALS = 10
    TRIAL = 16  # The first example's numbers stay in the space if most of so many examples have them.
    PRINT_KINDS = 32
    FAMILIAR_KINDS = 44

cdef struct Settings:
    int width
    int64_t paper_classes  # 0 unless this is the paper's recipe.
    Py_ssize_t rerank
    bint idf
    bint is_raw  # Examples come as strings and records.
    Kind string_kind
    Assignment assignment
    Loss loss
    size_t budget  # In bytes; 0 for none.
    double forgetting

cdef struct Counters:
    uint64_t examples
    uint64_t evictions
    uint64_t random_state
    uint64_t latest_class  # Its number plus one; 0 for none.
    uint64_t run  # How many examples in a row it has had.
    uint64_t bursts  # How many examples came in a burst.
    uint64_t judged  # How many examples are behind the recent accuracy and the share of repeats.
    uint64_t repeats
    uint64_t next_discount  # No class is discounted before this many examples.
    uint64_t sparse_numbers  # If set, no number column is placed: copies could not agree on a space.
    uint64_t edits  # Rises whenever something is dropped, which copies that are to be merged must not do.

cdef struct Totals:
    double examples  # Weighted, and less what was forgotten.
    double recall
    double accuracy
    double repeats
    double recorded_repeats  # The same over the longer time that the results cover.
    double mean_weight
    double usual_size  # The logarithm of the examples of a class that is small, but not unusually so.
    double small_share  # Of the very latest examples, those of smaller classes than that.
    double burstiness  # The share of the latest labels that came back too soon.
    double eviction_level  # The logarithm of the importance below which the budget drops things.
    double once_bytes  # Of the features that the budget has lately visited, the mean size; 0 if one has come again.

cdef struct Copying:
    float rates[FAMILIAR_KINDS]  # For each kind of familiar example, the share that were copies.
    float counts[FAMILIAR_KINDS]
    double surprises  # The share of familiar examples that had a label which was new to them.
    double echoes  # The share of the very latest examples that were altered copies.
    double staleness  # The share of the very latest examples that were no news.

cdef struct Sweep:  # Goes down the features, to take removed classes out of the sums and to discount one.
    uint64_t left  # The features yet to visit in this lap, plus one; 0 at rest.
    uint64_t discounted  # Its number plus one; 0 for none.
    double kept
    ClassTotals old  # That class's, when the lap began.
    ClassTotals new  # Of its sums that have been discounted.

cdef struct Growth:  # What columns that are about to be placed will add.
    size_t axes
    size_t bytes  # Of the columns themselves.

cdef struct Model:
    Settings settings
    Counters counters
    Totals totals
    Clock clock
    Paths paths
    Classes classes
    Columns columns
    Table features
    Feature constant
    Reranker reranker
    Space space
    Reranker* judges  # BY_VECTOR and BY_BOTH, once there is a space.
    Tagging* tagging  # NULL in a classifier.
    Prints prints
    Copying copying
    Sweep sweep
    Probes probes
    Results results
    Results fresh_results  # Without the repeats.

    # These follow from the rest.
    size_t feature_bytes
    int64_t n_weights
    uint64_t version  # Rises with every change, so that a call can tell whether its scores still hold.

cdef bint model_start(Model* model, uint64_t seed) noexcept nogil
cdef double first_shared(Judge judge, int feature) noexcept nogil
cdef void start_reranker(Reranker* reranker, Judge judge, int n_joint) noexcept nogil
cdef void model_free(Model* model) noexcept nogil
cdef size_t model_bytes(const Model* model) noexcept nogil
cdef size_t spare_budget(const Model* model) noexcept nogil
cdef size_t least_bytes(const Model* model, const Trellis* trellis, int32_t n_classes) noexcept nogil
cdef size_t least_with(const Model* model, const Trellis* trellis, int32_t n_classes, Growth growth) noexcept nogil


cdef inline float margin_offset(const Model* model) noexcept nogil:
    """With -1, an edge that has never seen a feature says no, so most negative updates are not needed."""
    return 0 if model.settings.paper_classes else -1


cdef inline Py_ssize_t shortlist_length(const Model* model) noexcept nogil:
    cdef Py_ssize_t length = model.settings.rerank or RIVALS + 1
    return padded(length + <Py_ssize_t>min(4 * model.tagging.mean_tags, 1000.0)) if model.tagging else length


cdef inline Py_ssize_t vector_places(const Model* model) noexcept nogil:
    """How many classes a vector puts on the shortlist. Each costs a pass over its kept examples."""
    cdef Py_ssize_t length = shortlist_length(model)
    return length - (length if model.tagging and model.settings.rerank else model.settings.rerank) // 4


cdef inline Py_ssize_t longest_shortlist(const Model* model) noexcept nogil:
    return shortlist_length(model) + (vector_places(model) if model.space.n_axes else 0)


cdef inline Py_ssize_t learning_depth(const Model* model) noexcept nogil:
    """How many classes learning needs from the trellis."""
    return max(shortlist_length(model), RIVALS + 1)


cdef inline Py_ssize_t classes_needed(const Model* model, Py_ssize_t k) noexcept nogil:
    """The room that it takes to find k answers, and also to learn, perhaps of more classes."""
    k = min(k, model.classes.n) + model.classes.n_merged if k > 1 else 1
    return min(max(k, RIVALS + 1, longest_shortlist(model)), model.classes.n + (MOST_TAGS if model.tagging else 1))
