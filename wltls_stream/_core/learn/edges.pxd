# One AROW update of the edges, in the steps that make it all or nothing: choose, reserve, commit or cancel.

from libc.stdint cimport int32_t

from ..kernels.arow cimport Inputs, Update
from ..state.model cimport Model
from ..state.work cimport Decoding, Learning, Work


cdef void choose_edges(const Model* model, Update* chosen, const Decoding* decoding, int32_t path) noexcept nogil
cdef void choose_tag_edges(const Model* model, Learning* learning, const Decoding* decoding) noexcept nogil
cdef void ration_weights(const Model* model, Work* work) noexcept nogil
cdef bint reserve_edges(const Model* model, Learning* learning, const Inputs* inputs, double weight) noexcept nogil
cdef void commit_edges(Model* model, Learning* learning, const Inputs* inputs) noexcept nogil
cdef void cancel_edges(Learning* learning, const Inputs* inputs) noexcept nogil
cdef void adjust_edges(Model* model, Update* update, const Inputs* inputs, double weight) noexcept nogil
