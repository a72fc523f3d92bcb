# The few weights that all tags share, which give each listed tag its own probability. The kernels are sigmoids.pxi.

from .softmax cimport MAX_JOINT


cdef struct TagJudge:
    double weights[MAX_JOINT]
    double curvature[MAX_JOINT][MAX_JOINT]  # Of the recent loss. Only its lower triangle is used.

cdef struct Marks:  # For each place of a shortlist.
    float* targets  # 1 for a right tag and 0 for a wrong one. -1 is a part of a right tag that does not learn.
    float* errors  # `find_errors` writes these two, with 0 in the padding.
    float* slopes
