# Dropping a feature's small weights and sums, for the budget and for pruning.

from ..state.model cimport Model
from ..store.features cimport Feature


cdef struct Floors:  # What is no larger goes.
    float weight
    float sum  # 0 keeps all.

cdef size_t size_when_thinned(const Feature* feature, Floors floors) noexcept nogil
cdef void thin_feature(Model* model, size_t number, Floors floors) noexcept nogil
cdef void drop_feature(Model* model, size_t number) noexcept nogil
cdef void prune_weights(Model* model, float threshold) noexcept nogil
