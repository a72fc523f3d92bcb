# One call's working memory. It belongs to the call, so any number of threads can predict at once.

from libc.stdint cimport int32_t

from ..kernels.arow cimport Inputs, Update
from ..store.example cimport Example
from ..store.features cimport Feature
from ..kernels.joint cimport Ballot, Terms
from ..store.keys cimport Key
from ..kernels.rerank cimport Shortlist
from ..store.rows cimport Row
from ..kernels.search cimport Search
from ..store.sums cimport Term
from ..graph.trellis cimport Trellis


cdef struct Reservation:  # The memory that one feature of an example will take over when the example is committed.
    Key key
    Row row
    Term* term

cdef struct Work:
    Example example
    Feature** features  # For each entry of the example; `unknown` where the model has none.
    Py_ssize_t n_unknown
    Feature unknown
    double* raw_values
    Inputs inputs
    float* margins
    float* costs
    float* assignment_costs
    Search search
    int32_t* ranking  # The classes in the trellis's order.
    int32_t* ranked_paths
    Py_ssize_t n_ranked
    Terms terms
    Ballot ballot
    Shortlist shortlist
    int32_t* answers
    double* probabilities
    Update update
    Reservation* reservations

    # A loss that is written in Python. It returns False if that raised.
    bint (*custom_costs)(void* context, const float* margins, float* costs, int n_edges) noexcept nogil
    void* context

    void* block
    size_t block_size
    size_t hits_capacity
    size_t holders_capacity
    int edge_room
    Py_ssize_t feature_room
    Py_ssize_t class_room

cdef bint work_reserve(Work* work, const Trellis* trellis, Py_ssize_t n, Py_ssize_t k, bint reranks) noexcept nogil
cdef void work_free(Work* work) noexcept nogil
