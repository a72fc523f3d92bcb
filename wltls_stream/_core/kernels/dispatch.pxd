# The kernels of the instruction set that was chosen at import. Each is documented where it is defined.

from libc.stdint cimport int32_t, uint64_t

from ..base.classes cimport ClassTotals
from ..base.context cimport Context
from ..base.hash_table cimport HashTable
from ..base.selection cimport Candidates, Sorter
from ..dense.index cimport DenseIndex, Direction, Exemplar, NeighborStats, Prototype
from ..features.example cimport Example
from ..rerank.example_terms cimport ExampleTerms, Scaling, TermErrors, Votes
from ..rerank.labels cimport Label
from ..rerank.shortlist cimport Residuals, Shortlist, SigmoidRanker, SoftmaxRanker
from ..trellis.arow cimport Inputs, Loss, Update
from ..trellis.paths cimport Paths
from ..trellis.search cimport Search


cdef struct Kernels:
    # Selection.
    void (*sort_candidates)(Candidates* candidates, Sorter* sorter) noexcept nogil
    void (*keep_cheapest)(Candidates* candidates, Sorter* sorter, Py_ssize_t k) noexcept nogil

    # The trellis.
    void (*compute_margins)(const Inputs* inputs, float offset, int n_edges, float* margins) noexcept nogil
    void (*plan_update)(Update* update, const Inputs* inputs, double regulariser) noexcept nogil
    Py_ssize_t (*apply_update)(Update* update, const Inputs* inputs) noexcept nogil
    void (*edge_losses)(Loss loss, const float* margins, const Paths* paths, float* costs) noexcept nogil
    void (*viterbi)(Search* search) noexcept nogil
    void (*find_cheapest)(Search* search, Py_ssize_t k, bint wants_free) noexcept nogil

    # The inverted index, in the order in which an example needs them.
    void (*look_up_terms)(
        const HashTable* table, const Example* example, const Context* context, Scaling scaling, bint splits_signs,
        ExampleTerms* terms,
    ) noexcept nogil
    void (*select_inputs)(
        const ExampleTerms* terms, const Example* example, Py_ssize_t max_inputs, bint has_votes, Inputs* inputs
    ) noexcept nogil
    void (*find_factors)(ExampleTerms* terms) noexcept nogil
    Py_ssize_t (*vote_candidates)(
        const ExampleTerms* example, Votes* votes, const Shortlist* listed, Py_ssize_t k
    ) noexcept nogil
    void (*sum_rare_terms)(ExampleTerms* terms, const Shortlist* shortlist) noexcept nogil
    void (*term_features)(ExampleTerms* terms, Shortlist* scored, const int32_t* positions) noexcept nogil
    void (*locate_postings)(ExampleTerms* terms, int32_t class_id, Py_ssize_t position) noexcept nogil
    void (*step_terms)(
        ExampleTerms* terms, const Shortlist* scored, const int32_t* positions, const TermErrors* errors
    ) noexcept nogil
    void (*store_terms)(
        ExampleTerms* terms, double weight, double count, Py_ssize_t n_labels, uint64_t n_examples
    ) noexcept nogil
    void (*add_to_postings)(
        ExampleTerms* terms, const Label* label, double weight, uint64_t n_examples, ClassTotals* totals
    ) noexcept nogil

    # The softmax head. `right` is the right class's position.
    void (*softmax_scores)(const SoftmaxRanker* ranker, Shortlist* shortlist) noexcept nogil
    void (*softmax_step)(
        SoftmaxRanker* ranker, const Shortlist* shortlist, Py_ssize_t right, double lr, double max_change
    ) noexcept nogil

    # The sigmoid head.
    void (*sigmoid_scores)(const SigmoidRanker* ranker, Shortlist* shortlist) noexcept nogil
    void (*sigmoid_residuals)(const Shortlist* shortlist, const float* targets, Residuals* residuals) noexcept nogil
    void (*sigmoid_step)(
        SigmoidRanker* ranker, const Shortlist* shortlist, const Residuals* residuals, double lr, double decay
    ) noexcept nogil
    void (*scaled_logs)(float* values, Py_ssize_t n, float factor) noexcept nogil

    # The dense index.
    float (*dot_floats)(const float* a, const float* b, size_t stride) noexcept nogil
    void (*normalize_quantize)(Direction* direction, size_t stride) noexcept nogil
    void (*encode_exemplar)(const float* z, size_t stride, Exemplar* exemplar) noexcept nogil
    void (*decode_exemplar)(const Exemplar* exemplar, size_t stride, Direction* direction, bint with_z) noexcept nogil
    void (*add_mean_direction)(DenseIndex* index, int32_t class_id, float sign) noexcept nogil
    void (*linear_scores)(
        const DenseIndex* index, const Direction* direction, const int32_t* classes, Py_ssize_t n, float* scores
    ) noexcept nogil
    void (*step_class_weights)(
        DenseIndex* index, const Direction* direction, const int32_t* classes, int n, float lr
    ) noexcept nogil
    NeighborStats (*neighbor_stats)(
        const DenseIndex* index, const Direction* direction, const Prototype* prototype, int skip
    ) noexcept nogil


cdef inline const Kernels* chosen_kernels() except NULL:
    from wltls_stream._core.kernels import chosen
    return <const Kernels*><size_t>chosen.table_address()
