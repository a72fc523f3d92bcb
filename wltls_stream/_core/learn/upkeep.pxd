# Changes other than learning: forgetting, the memory budget, pruning and removing a class.

from ..state.model cimport Model
from ..store.classes cimport Class
from ..store.features cimport Feature


cdef void pass_time(Model* model, double weight) noexcept nogil
cdef void catch_up(const Model* model, Feature* feature) noexcept nogil
cdef void catch_up_class(const Model* model, Class* record) noexcept nogil
cdef void keep_within_budget(Model* model) noexcept nogil
cdef void prune_weights(Model* model, float threshold) noexcept nogil
