# One call's working memory, stage by stage. It belongs to the call, so any number of threads can predict at once.

from libc.stdint cimport int32_t

from ..columns.featuriser cimport Featuriser
from ..graph.trellis cimport Trellis
from ..kernels.arow cimport Inputs, Update
from ..kernels.joint cimport Terms
from ..kernels.nominees cimport Ballot
from ..kernels.search cimport Search
from ..kernels.selection cimport Candidates, Sorter
from ..kernels.softmax cimport Shortlist
from ..store.example cimport Example
from ..store.features cimport Feature
from ..store.keys cimport Key
from ..store.rows cimport Row
from ..store.sums cimport Term


cdef struct Lookup:  # From the example to what the model knows of its features.
    Feature** features  # For each entry of the example; `unknown` where the model has none.
    Py_ssize_t n_unknown
    Feature unknown
    double* unscaled_values

cdef struct Decoding:  # From scaled values to the classes in the trellis's order.
    Inputs inputs
    float* margins
    float* costs
    Search search
    int32_t* classes
    int32_t* paths
    Py_ssize_t n_ranked

cdef struct Listing:  # From there to the reranker's odds.
    Terms terms
    size_t holders_capacity
    Ballot ballot
    Shortlist shortlist

cdef struct Answers:  # The best classes, in order.
    Candidates places  # Their ranks are places in the shortlist.
    Sorter sorter
    int32_t* classes
    double* probabilities

cdef struct Assigning:  # The search for a new class's path.
    float* costs
    Search search

cdef struct Reservation:  # The memory that one feature of an example will take over when the example is committed.
    Key key
    Row row
    Term* term

cdef struct Learning:
    Update update
    size_t hits_capacity
    Reservation* reservations
    Assigning assigning
    Decoding rehearsal

cdef struct CustomLoss:  # A loss that is written in Python. It returns False if that raised.
    bint (*price)(void* context, const float* margins, float* costs, int n_edges) noexcept nogil
    void* context

cdef struct Room:
    int edges
    Py_ssize_t features
    Py_ssize_t classes

cdef struct Work:
    Featuriser featuriser
    Example example
    Lookup lookup
    Decoding decoding
    Listing listing
    Answers answers
    Learning learning
    CustomLoss custom_loss
    Room room
    void* block
    size_t block_size

cdef bint work_reserve(Work* work, const Trellis* trellis, Py_ssize_t n, Py_ssize_t k, bint reranks) noexcept nogil
cdef void work_free(Work* work) noexcept nogil
