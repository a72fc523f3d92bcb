# Keeping score of the answers that the model would have given, just before it learned each example.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Work


cdef enum:
    CLASS_WINDOW = 50

cdef void keep_score(Model* model, const Work* work, int32_t owner, bint in_burst) noexcept nogil
cdef int32_t drifting_class(Model* model, const Work* work, int32_t owner) noexcept nogil
cdef void keep_tag_score(Model* model, const Work* work, bint in_burst) noexcept nogil
cdef int32_t drifting_tag(Model* model, const Work* work) noexcept nogil
