# The shortlist, and the few weights that all classes share to order it. The kernels are softmax.pxi.

from libc.stdint cimport int32_t

from ..base.maths cimport exponential, natural_log


cdef enum:
    MAX_JOINT = 16

cdef struct Reranker:
    double weights[MAX_JOINT]
    double covariance[MAX_JOINT][MAX_JOINT]
    double listed_intercept  # The chance that the right class is listed is a logistic function of ln p(best).
    double listed_slope

cdef struct Shortlist:
    int32_t* classes  # Padded to whole vectors with its first class.
    Py_ssize_t n
    float* examples  # Each class's totals, less what was forgotten.
    float* totals
    float* squares
    int n_joint
    float* joint[MAX_JOINT]  # For each joint feature, its value for each class.
    float* odds  # exp(score - best score); 0 in the padding.
    float* unchosen_odds  # While `step_corrections` picks the rivals.
    double total_odds
    Py_ssize_t best


cdef inline double listed_chance(const Reranker* reranker, const Shortlist* shortlist) noexcept nogil:
    return 1 / (1 + exponential(reranker.listed_slope * natural_log(shortlist.total_odds) - reranker.listed_intercept))
