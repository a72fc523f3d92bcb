# From a listed tag's joint features to its own probability.

from ..kernels.softmax cimport Shortlist
from ..state.model cimport Model
from ..state.work cimport Decoding, Listing


cdef bint start_tagging(Model* model) noexcept nogil
cdef void judge_tags_by_sums(const Model* model, Shortlist* shortlist) noexcept nogil
cdef void judge_tags_by_paths(const Model* model, Shortlist* shortlist, const Decoding* decoding) noexcept nogil
cdef void judge_tags_by_vector(const Model* model, Shortlist* shortlist) noexcept nogil
cdef void judge_tags_by_both(const Model* model, Listing* listing) noexcept nogil
