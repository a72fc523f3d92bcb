# One call's working memory, stage by stage. It belongs to the call, so any number of threads can predict at once.

from libc.stdint cimport int32_t, uint8_t, uint64_t

from ..columns.featuriser cimport Featuriser
from ..graph.trellis cimport Trellis
from ..kernels.arow cimport Inputs, Update
from ..kernels.joint cimport Terms
from ..kernels.nominees cimport Ballot
from ..kernels.search cimport Search
from ..kernels.selection cimport Candidates, Sorter
from ..kernels.sigmoids cimport Marks
from ..kernels.softmax cimport Shortlist
from ..kernels.vectors cimport Nearness, Point
from ..store.example cimport Entry, Example
from ..store.features cimport Feature
from ..store.keys cimport Key
from ..store.prints cimport MOST_CLASSES
from ..store.probes cimport Probe, Trace
from ..store.rows cimport Row
from ..store.sums cimport Posting, Term, TermTotals


cdef enum:
    SCANNED_AT_ONCE = 4096  # Classes. With more than this, a search follows their links.
    MOST_REMEMBERED = 32  # Tags of one example.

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

cdef struct Sighting:  # From the record's vector to the classes that it is near.
    bint is_present
    double* values  # For each axis; NaN where the record has none.
    uint64_t fingerprint
    Point point
    Point replayed
    float* ratios  # While the scale changes, z becomes z * ratio + shift.
    float* shifts
    uint8_t* visited  # A bit for each class.
    void* block  # Those lie here.
    size_t capacity
    Candidates found
    Sorter sorter
    Py_ssize_t n_ranked  # If it is not 0, `found` is the order of that many classes.
    int32_t* near
    Py_ssize_t n_near

cdef enum:  # An example is answered from memory once it has come so often, with one label or with several.
    TRUSTED_ALONE = 4
    TRUSTED_MIXED = 8

cdef struct Recognition:  # Whether the example has come before.
    uint64_t exact_print  # Of its features and their values.
    uint64_t near_print  # Of its features, less those like a ticket number; 0 for none.
    int n  # The classes that it has had.
    int32_t classes[MOST_CLASSES]
    int counts[MOST_CLASSES]
    int total
    int32_t latest
    int kind
    int32_t tags[MOST_REMEMBERED]  # Those that someone has insisted on, if `trust` is above 0.
    int n_tags
    float trust

cdef struct Listing:  # From there to the reranker's odds.
    Terms terms
    size_t holders_capacity
    Ballot ballot
    Shortlist shortlist
    Shortlist by_vector  # These two share the first one's classes.
    Shortlist by_both
    const Shortlist* verdict  # The one whose odds give the answer.
    Nearness* nearness  # For each place.

cdef struct Chances:  # From odds to probabilities.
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

cdef struct Keeping:  # What was reserved in the space.
    size_t n_axes
    bint has_vector  # Once its new columns are placed.
    bint is_offered  # To its class's reservoir.
    bint is_probe
    Py_ssize_t place  # There, or -1.

cdef struct Tag:  # One of an example's.
    int32_t owner  # The class that learns it; NO_CLASS while it is new.
    int32_t place  # On the shortlist, or -1.
    int32_t new_path  # -1 unless its class has just been added.
    Keeping keeping

cdef struct Truth:  # An example's tags, beside what the model made of it.
    Tag* tags
    size_t capacity
    Py_ssize_t n
    Py_ssize_t n_new  # The caller gives this before the example is measured, so that there is room for their paths.
    Marks marks
    uint8_t* is_on_path  # For each edge. Between examples, all are 0.
    int32_t fingerprint  # Of the set. The prints take it for a class.
    double chance  # That the model gave to just this set.
    bint is_missed

cdef struct Learning:
    Truth truth
    Worth worth
    Keeping keeping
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
    bint vectors
    bint tags

cdef struct Work:
    Featuriser featuriser
    Example example
    Lookup lookup
    Decoding decoding
    Sighting sighting
    Recognition recognition
    Listing listing
    Chances chances
    Answers answers
    Learning learning
    CustomLoss custom_loss
    Room room
    void* block
    size_t block_size

cdef bint work_reserve(Work* work, const Trellis* trellis, Room room, bint reranks) noexcept nogil
cdef bint sighting_reserve(Sighting* sighting, size_t stride, size_t n_classes) noexcept nogil
cdef void work_free(Work* work) noexcept nogil


cdef inline bint is_vector_alone(const Work* work) noexcept nogil:
    """Such an example has no use for the trellis or the sums."""
    return work.sighting.is_present and work.example.n == 0
