# The kernels of the instruction set that was chosen at import.

from libc.stdint cimport int32_t

from ..graph.paths cimport Paths
from ..store.classes cimport ClassTotals
from ..store.space cimport Kept, Profile, Space
from .arow cimport Inputs, Update
from .costs cimport Loss
from .joint cimport Terms
from .nominees cimport Ballot
from .search cimport Search
from .selection cimport Candidates, Sorter
from .sigmoids cimport Marks, TagJudge
from .softmax cimport Reranker, Shortlist
from .vectors cimport Nearness, Point


cdef struct Kernels:
    void (*compute_margins)(const Inputs* inputs, float offset, int n_edges, float* margins) noexcept nogil
    void (*plan_update)(Update* update, const Inputs* inputs, double regulariser) noexcept nogil
    Py_ssize_t (*apply_update)(Update* update, const Inputs* inputs) noexcept nogil
    void (*edge_costs)(Loss loss, const float* margins, const Paths* paths, float* costs) noexcept nogil
    void (*viterbi)(Search* search) noexcept nogil
    void (*find_cheapest)(Search* search, Py_ssize_t k, bint wants_free) noexcept nogil
    void (*put_in_order)(Candidates* candidates, Sorter* sorter) noexcept nogil
    void (*keep_cheapest)(Candidates* candidates, Sorter* sorter, Py_ssize_t k) noexcept nogil
    void (*score_shortlist)(const Reranker* reranker, Shortlist* shortlist) noexcept nogil
    double (*step_reranker)(Reranker* reranker, const Shortlist* shortlist, Py_ssize_t right, double w) noexcept nogil
    Py_ssize_t (*nominate)(const Terms* example, Ballot* ballot, const Shortlist* listed, Py_ssize_t k) noexcept nogil
    void (*joint_features)(Terms* example, Shortlist* shortlist) noexcept nogil
    Py_ssize_t (*add_to_sums)(
        Terms* example, int32_t owner, double w, ClassTotals* totals, bint is_only_class
    ) noexcept nogil
    void (*find_held)(const Terms* example, Shortlist* shortlist) noexcept nogil
    void (*step_bonuses)(Terms* example, const Shortlist* shortlist, Py_ssize_t right, float w) noexcept nogil
    void (*step_corrections)(Terms* example, const Shortlist* shortlist, Py_ssize_t right, float w) noexcept nogil
    void (*score_tags)(const TagJudge* judge, Shortlist* shortlist) noexcept nogil
    void (*find_errors)(const Shortlist* shortlist, Marks* marks) noexcept nogil
    void (*step_tag_judge)(
        TagJudge* judge, const Shortlist* shortlist, const Marks* marks, double w, double kept
    ) noexcept nogil
    void (*step_tag_bonuses)(Terms* example, const Shortlist* shortlist, const Marks* marks, float w) noexcept nogil
    void (*step_tag_corrections)(Terms* example, const Shortlist* shortlist, const Marks* marks, float w) noexcept nogil
    float (*dot_floats)(const float* a, const float* b, size_t stride) noexcept nogil
    void (*aim)(Point* point, size_t stride) noexcept nogil
    void (*encode)(const float* standard, size_t stride, Kept* kept) noexcept nogil
    void (*decode)(const Kept* kept, size_t stride, Point* point, bint with_standard) noexcept nogil
    void (*lean)(Space* space, int32_t owner, float sign) noexcept nogil
    void (*score_classes)(
        const Space* space, const Point* point, const int32_t* classes, Py_ssize_t n, float* scores
    ) noexcept nogil
    void (*step_classes)(Space* space, const Point* point, const int32_t* classes, int n, float rate) noexcept nogil
    Nearness (*find_nearness)(const Space* space, const Point* point, const Profile* profile, int skip) noexcept nogil
    void (*take_logs)(float* values, Py_ssize_t n, float factor) noexcept nogil


cdef inline const Kernels* chosen_kernels() except NULL:
    from wltls_stream._core.kernels import chosen
    return <const Kernels*><size_t>chosen.table_address()
