# The shortlist, and the few weights that all classes share to order it. The kernels are softmax.pxi.

from libc.stdint cimport int32_t


cdef enum:
    MAX_JOINT = 16
    N_SIGNS = 5

cdef struct Reranker:
    double weights[MAX_JOINT]
    double covariance[MAX_JOINT][MAX_JOINT]
    double listed_weights[N_SIGNS]  # The chance that the right class is listed is a logistic function of a few signs.
    double listed_covariance[N_SIGNS][N_SIGNS]
    double lead  # Of the right class's score over the expected one. It is near 0 while the weights are sound.

cdef struct Shortlist:
    int32_t* classes  # Padded to whole vectors with its first class.
    Py_ssize_t n
    float* examples  # Each class's totals, less what was forgotten.
    float* totals
    float* squares
    int n_joint
    float* joint[MAX_JOINT]  # For each joint feature, its value for each class.
    float* priors  # The part of each score that is not learned.
    float* odds  # exp(score - best score), or a tag's own probability; 0 in the padding.
    float* held  # After `find_held`, the squared length of the example's terms that each class has.
    float* unchosen_odds  # While `step_corrections` picks the rivals.
    double total_odds
    Py_ssize_t best
    double signs[N_SIGNS]
    double listed  # The chance that the right class is.
