# Forgetting is lazy: a feature or a class catches up with the clock when it is next changed.

from ..state.model cimport Model
from ..store.classes cimport Class
from ..store.features cimport Feature


cdef void pass_time(Model* model, double weight) noexcept nogil
cdef void catch_up(const Model* model, Feature* feature) noexcept nogil
cdef void catch_up_class(const Model* model, Class* record) noexcept nogil
