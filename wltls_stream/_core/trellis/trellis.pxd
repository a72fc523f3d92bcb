# The trellis ranks classes by the loss of their paths, and its edges learn by AROW.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from ..base.arena cimport Arena, Capacity
from ..base.context cimport Context
from .arow cimport Inputs, Loss, Update
from .graph cimport Graph
from .paths cimport Paths
from .search cimport Search
from .weights cimport Row


cdef enum Assignment:  # How a new class gets its path. The order is that of the bindings' `ASSIGNMENTS`.
    BALANCED
    GREEDY
    RANDOM


# The features' rows are not here: each lies in its term's block in the inverted index.
cdef struct Trellis:
    # These are settings.
    bint is_paper  # The paper's recipe has a fixed graph, no scaling and no offset, and every edge learns.
    Assignment assignment
    Loss loss

    Paths paths
    Row constant_row
    int64_t n_weights  # In all rows.


# A loss that is written in Python. Its function returns False if it raised an exception.
cdef struct CustomLoss:
    bint (*edge_losses)(void* context, const float* margins, float* costs, int n_edges) noexcept nogil
    void* context


# One example on its way from scaled values to a ranking of the classes.
cdef struct Decoding:
    Inputs inputs
    float* margins  # For each edge.
    float* costs  # For each edge, what a path pays for having it.
    Search search
    int32_t* classes  # The first `n_ranked` classes, cheapest first, and their paths.
    int32_t* paths
    Py_ssize_t n_ranked


cdef struct TrellisWorkspace:
    Decoding decoding
    Decoding replayed  # A second example, which must not overwrite the first.
    CustomLoss custom_loss
    Update update
    uint8_t* is_on_path  # For each edge, whether a right path has it. Between updates, all are 0.
    Row* reserved_rows  # For each input, the larger row that it moves into when the update is committed, if any.
    float* free_path_costs
    Search free_path_search


# The graph, and the classes' paths.
cdef bint graph_init(Graph* graph, int width, int64_t paper_classes) noexcept nogil
cdef bint graph_grow(Graph* graph) noexcept nogil
cdef bint paths_allocate(Paths* paths) noexcept nogil
cdef void paths_shrink(Paths* paths, const Graph* smaller) noexcept nogil
cdef void paths_refresh_flags(Paths* paths, const Graph* graph, int32_t path) noexcept nogil
cdef void paths_assign(Paths* paths, int32_t path, int32_t class_id) noexcept nogil
cdef int32_t choose_free_path(const Trellis* trellis, TrellisWorkspace* work, uint64_t* random_state) noexcept nogil
cdef size_t trellis_bytes(const Graph* graph) noexcept nogil
cdef void trellis_free(Trellis* trellis) noexcept nogil
cdef void lay_out_trellis(
    TrellisWorkspace* work, Arena* arena, const Graph* graph, Capacity capacity, bint replays
) noexcept nogil

# Decoding, in this order.
cdef void find_margins(const Trellis* trellis, Decoding* decoding, int n_edges) noexcept nogil
cdef bint find_costs(const Trellis* trellis, Decoding* decoding, Loss loss, const CustomLoss* custom) noexcept nogil
cdef void rank_classes(const Trellis* trellis, Decoding* decoding, const Context* context, Py_ssize_t k) noexcept nogil
cdef double path_cost(const Trellis* trellis, const Decoding* decoding, int32_t path) noexcept nogil
cdef void mean_margins(
    const Trellis* trellis, const Decoding* decoding, const Context* context, const int32_t* classes, Py_ssize_t n,
    float* means,
) noexcept nogil

# An update: select the edges, and then either reserve and commit or cancel, or update only the weights that exist.
cdef void select_edges(
    const Trellis* trellis, TrellisWorkspace* work, const float* margins, const int32_t* paths, Py_ssize_t n_right,
    Py_ssize_t n_paths,
) noexcept nogil
cdef void gate_new_weights(const Trellis* trellis, TrellisWorkspace* work, bint has_votes) noexcept nogil
cdef bint reserve_edges(const Trellis* trellis, TrellisWorkspace* work, double weight, bint replays) noexcept nogil
cdef Py_ssize_t commit_edges(Trellis* trellis, TrellisWorkspace* work) noexcept nogil
cdef void cancel_edges(TrellisWorkspace* work) noexcept nogil
cdef void update_existing_weights(Trellis* trellis, Update* update, const Inputs* inputs, double weight) noexcept nogil

# One row.
cdef bint row_allocate(Row* row, unsigned n, unsigned n_chunks) noexcept nogil
cdef void row_put(Row* row, unsigned edge, float mean, float variance) noexcept nogil
cdef void row_copy_out(const Row* row, uint16_t* edges, float* means, float* variances) noexcept nogil
cdef void row_prune(Row* row, float threshold) noexcept nogil
cdef size_t pruned_row_bytes(const Row* row, float threshold) noexcept nogil
cdef void row_decay(Row* row, const Context* context) noexcept nogil
