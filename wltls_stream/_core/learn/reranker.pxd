# What the reranker learns from the shortlist of an example.

from libc.stdint cimport int32_t

from ..state.model cimport Model
from ..state.work cimport Listing


cdef void teach_reranker(Model* model, Listing* listing, int32_t owner, double weight, bint in_burst) noexcept nogil
