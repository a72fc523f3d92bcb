# The whole model, and one call's working memory. Only this folder and bindings/ see either.
#
# A call first puts a sealed example, or a record, into its workspace and runs `forward`. It can then ask for answers,
# or `learn` the example. Predicting only reads the model, so any number of threads can predict at once.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cimport wltls_stream._core.tuning as tuning
from ..base.arena cimport Capacity
from ..base.classes cimport ClassTotals
from ..base.context cimport Context
from ..base.platform cimport padded
from ..dense.dense cimport DenseWorkspace, Growth
from ..dense.index cimport DenseIndex
from ..features.columns cimport ColumnKind, Columns
from ..features.example cimport Entry, Example
from ..features.features cimport Featuriser
from ..rerank.example_terms cimport Scaling, lacks_rare_terms
from ..rerank.inverted_index cimport Term, TermRecord
from ..rerank.labels cimport MAX_TAGS, LabelSet
from ..rerank.rerank cimport Reranker, RerankWorkspace
from ..stream.stream cimport Sample, Similarity, Stream, StreamWorkspace
from ..trellis.graph cimport Graph
from ..trellis.trellis cimport Assignment, Trellis, TrellisWorkspace


cdef enum Status:
    DONE
    NO_MEMORY
    LOSS_RAISED
    NO_FREE_PATH  # The graph cannot have another path, or at the start cannot be made at all.
    OVER_BUDGET  # Another class does not fit in the budget.
    VECTOR_OVER_BUDGET  # A new vector column does not fit in the budget.
    WRONG_TYPE  # A value does not fit its column. The featuriser's `schema_error` says why.


# The settings that never change. The budget, the context's forgetting and the trellis's loss may change at any time.
cdef struct Settings:
    int width
    int64_t paper_classes  # It is 0 unless this is the paper's recipe.
    Py_ssize_t rerank  # The most classes on a shortlist, or 0 for no reranker.
    bint idf
    bint is_multilabel
    bint is_raw  # Examples come as strings and records, and not as features.
    ColumnKind string_kind
    Assignment assignment


# These follow from the settings when a model is made. They are saved, because what it learns depends on them.
cdef struct Method:
    uint32_t splits_signs  # A feature's negative values are a term of their own, with their own edge weights.
    uint32_t max_trellis_terms  # With 0, every term reaches the edges.
    uint32_t max_finalists  # With 0, the whole shortlist is scored by all terms.
    uint32_t text_rules  # A TextRules, which says how a text becomes features.
    uint32_t squares_votes  # A tag's votes are squared, so that one strong term outvotes many weak ones.


cdef struct Budget:
    size_t max_bytes  # It is 0 for no budget.
    uint64_t evictions  # The terms that were dropped.
    double pruning_level  # The logarithm of the importance below which weights and postings are dropped.
    double singleton_bytes  # The mean size of lately visited terms, counting 0 for those that came more than once.


# Postings are stored by term, so removing or decaying a class has to visit every term. The garbage collector does
# that a step at a time, from the last term to the first.
cdef struct GarbageCollector:
    uint64_t terms_left  # In this pass, plus one. It is 0 at rest.
    uint64_t decaying_class  # Its id plus one, or 0 for none.
    double decay
    ClassTotals old_totals  # That class's, when the pass began.
    ClassTotals new_totals  # Over its postings that have been decayed so far.
    uint64_t next_decay  # No class is decayed before this many examples.


cdef struct Model:
    Settings settings
    Method method
    Scaling scaling
    Context context
    Columns columns
    Trellis trellis
    Reranker reranker
    DenseIndex dense
    Stream stream
    Budget budget
    GarbageCollector gc
    double usual_weight  # Examples' weights count in units of this. It is 0 until the first example.
    uint64_t edits  # It rises whenever something is dropped. Copies of a model cannot be merged after that.
    uint32_t has_integer_keys  # Some feature's key was an integer. Only hashes are kept, so they cannot tell.
    # These two are not saved.
    size_t term_bytes
    uint64_t version  # It rises with every change, so that a call can tell whether its scores still hold.


# What scoring a held-out example has taken out of one term, and must put back.
cdef struct UndoRecord:
    Term* block
    float count
    float labels
    float sum
    uint32_t* address
    uint32_t value


cdef struct Workspace:
    Featuriser featuriser
    Example example
    Py_ssize_t n_new_labels  # A caller that is to learn sets this before `forward`, to make room for their paths.

    TrellisWorkspace trellis
    RerankWorkspace rerank
    DenseWorkspace dense
    StreamWorkspace stream
    LabelSet labels
    Entry* held_out_entries
    UndoRecord* undo_records

    Capacity capacity
    void* block  # Most of the arrays of all parts lie in this allocation.
    size_t block_size


cdef Status model_init(Model* model, Settings settings, uint64_t seed) noexcept nogil
cdef void model_free(Model* model) noexcept nogil
cdef bint reserve_classes(Model* model, size_t id_bound) noexcept nogil
cdef bint reserve_workspace(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil
cdef void workspace_free(Workspace* work) noexcept nogil

# Prediction. Each function after the first needs an example that has been through `forward`.
cdef Status forward(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil
cdef void make_shortlist(const Model* model, Workspace* work) noexcept nogil
cdef bint score_given_classes(const Model* model, Workspace* work, Py_ssize_t n) noexcept nogil
cdef const int32_t* search_ranking(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil
cdef double search_cost(const Model* model, const Workspace* work, int32_t class_id) noexcept nogil
cdef bint knows_words(const Workspace* work) noexcept nogil
cdef Similarity similarity_to_best(const Model* model, const Workspace* work) noexcept nogil
cdef bint knows_example(const Model* model, Workspace* work) noexcept nogil
cdef int32_t best_class(const Model* model, Workspace* work, double min_probability) noexcept nogil
cdef Py_ssize_t top_classes(const Model* model, Workspace* work, Py_ssize_t k) noexcept nogil
cdef bint has_learned(const Model* model, Workspace* work, const int32_t* class_ids, Py_ssize_t n) noexcept nogil

# Learning, and other changes.
cdef Status learn(Model* model, Workspace* work, int32_t* class_ids, Py_ssize_t n, Sample sample) noexcept nogil
cdef Status learn_none(Model* model, Workspace* work, Sample sample) noexcept nogil
cdef Status reject(Model* model, Workspace* work, int32_t class_id, Sample sample) noexcept nogil
cdef Status admit_class(const Model* model, Graph* graph, int32_t n_classes) noexcept nogil
cdef void remove_class(Model* model, int32_t class_id) noexcept nogil
cdef void merge_class(Model* model, int32_t class_id, int32_t into) noexcept nogil
cdef void prune_weights(Model* model, float threshold) noexcept nogil

# The budget.
cdef size_t model_bytes(const Model* model) noexcept nogil
cdef size_t min_bytes(const Model* model, const Graph* graph, int32_t n_classes, Growth growth) noexcept nogil
cdef void cut_to_budget(Model* model) noexcept nogil


cdef inline bint is_vector_alone(const Workspace* work) noexcept nogil:
    """Return whether the example has a vector and no features, and so no use for the trellis or the postings."""
    return work.dense.is_present and work.example.n == 0


cdef inline Py_ssize_t shortlist_length(const Model* model) noexcept nogil:
    """Return how many classes an example's features put on the shortlist."""
    cdef Py_ssize_t length = model.settings.rerank or tuning.N_RIVALS + 1
    if not model.settings.is_multilabel:
        return length
    return padded(length + <Py_ssize_t>min(tuning.POSITIONS_PER_MEAN_TAG * model.stream.results.mean_tags, 1000.0))


cdef inline Py_ssize_t n_vector_positions(const Model* model) noexcept nogil:
    """Return how many classes a vector puts on the shortlist. Each costs a pass over its exemplars."""
    cdef Py_ssize_t length = shortlist_length(model)
    return length - length // tuning.POSITIONS_PER_VOTED_CLASS if model.settings.rerank else length


cdef inline Py_ssize_t longest_shortlist(const Model* model) noexcept nogil:
    return shortlist_length(model) + (n_vector_positions(model) if model.dense.n_axes else 0)


cdef inline bint has_narrow_search(const Model* model) noexcept nogil:
    return model.method.max_finalists and model.settings.rerank >= tuning.MIN_TWO_STAGE_LENGTH


cdef inline Py_ssize_t n_trellis_positions(const Model* model) noexcept nogil:
    """Return how many of the trellis's best are always listed. Its next best fill any positions left over."""
    cdef Py_ssize_t length = shortlist_length(model)
    if model.settings.is_multilabel and model.context.has_reranker:
        return length // tuning.POSITIONS_PER_TRELLIS_TAG
    if has_narrow_search(model):
        return <Py_ssize_t>(tuning.TRELLIS_SHARE * length)
    return length - min(model.settings.rerank // tuning.POSITIONS_PER_VOTED_CLASS, tuning.MAX_VOTED_CLASSES)


cdef inline bint needs_wide_search(const Model* model, const Workspace* work) noexcept nogil:
    """Return whether only the trellis can find the example's class, in a model whose shortlists often miss it."""
    return lacks_rare_terms(&work.rerank.terms) and model.stream.results.shortlist_recall < tuning.GOOD_RECALL


cdef inline Py_ssize_t learning_depth(const Model* model, const Workspace* work) noexcept nogil:
    """Return how many classes the trellis must rank."""
    cdef Py_ssize_t length = shortlist_length(model)
    if has_narrow_search(model) and model.context.classes.n > length and not needs_wide_search(model, work):
        return n_trellis_positions(model)
    return max(length, tuning.N_RIVALS + 1)


cdef inline Py_ssize_t classes_needed(const Model* model, Py_ssize_t k) noexcept nogil:
    """Return for how many classes a workspace needs room, to find k answers and then to learn new labels."""
    cdef Py_ssize_t n = model.context.classes.n
    k = min(k, n) + model.context.classes.n_merged if k > 1 or model.context.classes.none_class else 1
    return min(max(k, tuning.N_RIVALS + 1, longest_shortlist(model)), n + max_labels(model))


cdef inline Py_ssize_t max_labels(const Model* model) noexcept nogil:
    return MAX_TAGS if model.settings.is_multilabel else 1
