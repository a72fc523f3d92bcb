# The dense index finds and describes the classes that a vector is near. Classes of vectors are often several clusters,
# which a path of linear edges cannot follow.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..base.arena cimport Arena, Capacity
from ..base.context cimport Context
from ..base.selection cimport Candidates, Sorter
from ..features.columns cimport Columns
from ..features.features cimport Featuriser
from ..rerank.labels cimport LabelSet
from ..rerank.shortlist cimport Shortlist
from .index cimport DenseIndex, Direction, NeighborStats, Prototype


# Which of the index's parts learn from an example, and how much.
cdef struct DensePlan:
    double weight  # An exemplar has no weight, so a light example is less likely to become one.
    double count_weight  # In its classes' means.
    double lr  # Of the step on the classes' weights.
    bint updates_weights
    bint is_stored  # It counts in the scale, may become an exemplar, and is followed by a replay of exemplars.
    unsigned holdout_spacing  # One example in this many becomes a held-out exemplar, or none if this is 0.
    bint trusts_new_columns  # A number column that has only lately been common may get an axis.
    bint is_in_run  # The example is in a long run of one class, whose values have a narrow spread.


# What columns that are about to get axes will add.
cdef struct Growth:
    size_t axes
    size_t column_bytes


# Where an exemplar is.
cdef struct ExemplarRef:
    int32_t class_id
    int slot


# What becomes of the example in one of its classes' reservoirs.
cdef struct ExemplarChoice:
    bint is_offered
    bint is_held_out
    int slot  # It is -1 if the example is not stored.


cdef struct DenseWorkspace:
    # The example's vector.
    bint is_present  # If not, the rest is stale.
    double* values  # For each axis. It is NaN where the record has no value.
    uint64_t fingerprint  # Of the values.
    Direction direction

    Direction replayed  # An exemplar's.
    Direction old_direction  # These two are the `old` of the two above.
    Direction old_replayed
    float* ratios  # While the scale changes, z becomes z * ratio + shift.
    float* shifts
    uint8_t* visited  # A bit for each class.
    void* block  # The arrays above lie in this allocation.
    size_t block_capacity

    # The search.
    Candidates found  # Their ids are class ids.
    Sorter sorter
    Py_ssize_t n_ranked  # If this is not 0, `found` is the ranking of that many classes.
    int32_t* neighbors  # The classes to list, and to learn against.
    Py_ssize_t n_neighbors
    NeighborStats* neighbor_stats  # For each position of the shortlist.

    # What was reserved for learning.
    size_t n_axes
    ExemplarChoice* choices  # For each label.


# Storage.
cdef size_t index_bytes(size_t n_axes, size_t n_rows) noexcept nogil
cdef bint index_reserve(DenseIndex* index, size_t n_axes, int32_t n_rows) noexcept nogil
cdef void index_extend(DenseIndex* index, size_t n_axes, int32_t n_rows) noexcept nogil
cdef void index_free(DenseIndex* index) noexcept nogil
cdef bint reserve_exemplars(Prototype* prototype, size_t n, size_t stride) noexcept nogil
cdef void set_exemplar_count(DenseIndex* index, Prototype* prototype, uint32_t n) noexcept nogil
cdef void lay_out_dense(DenseWorkspace* work, Arena* arena, Capacity capacity, size_t max_labels) noexcept nogil
cdef bint reserve_arrays(DenseWorkspace* work, size_t stride, size_t n_classes) noexcept nogil

# Prediction.
cdef void read_vector(const DenseIndex* index, DenseWorkspace* work, const Featuriser* featuriser) noexcept nogil
cdef void find_neighbors(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, const Direction* direction, Py_ssize_t k
) noexcept nogil
cdef const int32_t* rank_by_vector(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, Py_ssize_t k
) noexcept nogil
cdef double vector_cost(const DenseIndex* index, const DenseWorkspace* work, int32_t class_id) noexcept nogil
cdef void find_vector_features(
    const DenseIndex* index, DenseWorkspace* work, const Context* context, const Direction* direction,
    Shortlist* shortlist, ExemplarRef left_out,
) noexcept nogil

# Learning: choose the new axes, reserve, and commit. Nothing that is reserved needs to be cancelled.
cdef Growth choose_new_axes(
    const Columns* columns, Featuriser* featuriser, const Context* context, const DensePlan* plan, bint with_numbers
) noexcept nogil
cdef bint reserve_vector(
    DenseIndex* index, DenseWorkspace* work, const Context* context, const LabelSet* labels, const Shortlist* by_vector,
    const DensePlan* plan, size_t new_axes,
) noexcept nogil
cdef void commit_vector(
    DenseIndex* index, DenseWorkspace* work, Columns* columns, Featuriser* featuriser, Context* context,
    const LabelSet* labels, const DensePlan* plan,
) noexcept nogil
cdef void update_bandwidth(DenseIndex* index, const DenseWorkspace* work, Py_ssize_t n_listed) noexcept nogil
cdef void replay_exemplars(DenseIndex* index, DenseWorkspace* work, Context* context, int32_t class_id) noexcept nogil
cdef ExemplarRef replay_with_search(
    DenseIndex* index, DenseWorkspace* work, Context* context, Py_ssize_t k
) noexcept nogil
cdef void end_number_trial(DenseIndex* index, Columns* columns) noexcept nogil

# Forgetting, the budget, and changes to a class.
cdef void decay_random_class(DenseIndex* index, Context* context) noexcept nogil
cdef void decay_prototype(DenseIndex* index, int32_t class_id, double decay) noexcept nogil
cdef void drop_identical_exemplar(DenseIndex* index, int32_t class_id, const NeighborStats* stats) noexcept nogil
cdef void drop_random_exemplar(DenseIndex* index, uint64_t* random_state) noexcept nogil
cdef void drop_exemplars(DenseIndex* index, int32_t class_id) noexcept nogil
cdef void remove_prototype(DenseIndex* index, int32_t class_id, bint is_last_class) noexcept nogil
