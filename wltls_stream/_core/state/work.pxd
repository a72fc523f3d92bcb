# One call's working memory, stage by stage. It belongs to the call, so any number of threads can predict at once.

from libc.stdint cimport int32_t, uint64_t

from ..columns.featuriser cimport Featuriser
from ..graph.trellis cimport Trellis
from ..kernels.arow cimport Inputs, Update
from ..kernels.joint cimport Terms
from ..kernels.nominees cimport Ballot
from ..kernels.search cimport Search
from ..kernels.selection cimport Candidates, Sorter
from ..kernels.softmax cimport N_SIGNS, Shortlist
from ..store.example cimport Entry, Example
from ..store.features cimport Feature
from ..store.keys cimport Key
from ..store.prints cimport MOST_CLASSES, Prints
from ..store.probes cimport Probe, Trace
from ..store.rows cimport Row
from ..store.sums cimport Posting, Term, TermTotals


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

cdef struct Recognition:  # Whether the example has come before.
    uint64_t exact_print  # Of its features and their values.
    uint64_t near_print  # Of its features, less those like a ticket number; 0 for none.
    int n  # The classes that it has had.
    int32_t classes[MOST_CLASSES]
    int counts[MOST_CLASSES]
    int total
    int32_t latest
    int kind

cdef struct Listing:  # From there to the reranker's odds.
    Terms terms
    size_t holders_capacity
    Ballot ballot
    Shortlist shortlist

cdef struct Chances:  # From odds to probabilities.
    double signs[N_SIGNS]
    double listed  # The chance that the right class is.
    int32_t* classes  # For each place, the class whose label it has; NO_CLASS if an earlier place has that too.
    float* shares  # A probability is scale * share + unlisted.
    double scale
    double unlisted
    Py_ssize_t best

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

cdef struct Worth:  # What an example counts for.
    double given  # The weight that it came with.
    double weight  # For the edges and the sums.
    double step  # For the corrections.
    double shared_step  # For what all classes share, which must not take memory for skill.
    bint is_repeat  # It has come before with this label.
    double copy  # The chance that it is a mere copy.
    double news
    bint is_left_out  # Of the sums, for the most part.

cdef struct Borrowed:  # What a review has taken out of a feature, and must put back.
    Feature* feature
    double examples
    Term* term
    TermTotals totals
    Posting* place
    Posting posting

cdef struct Reviewing:
    Trace* traces  # Reserved for the present example, if it is to be a probe.
    Probe* records  # Reserved for the first probe.
    Entry* entries
    Borrowed* borrowed

cdef struct Learning:
    Worth worth
    Prints larger_prints
    Reviewing reviewing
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
    Recognition recognition
    Listing listing
    Chances chances
    Answers answers
    Learning learning
    CustomLoss custom_loss
    Room room
    void* block
    size_t block_size

cdef bint work_reserve(Work* work, const Trellis* trellis, Py_ssize_t n, Py_ssize_t k, bint reranks) noexcept nogil
cdef void work_free(Work* work) noexcept nogil
