# One class in the space: its mean, its vector, its links, and how they fade.

from libc.stdint cimport int32_t

from ..kernels.vectors cimport Point
from ..state.model cimport Model
from ..state.work cimport Sighting
from ..store.space cimport Space


cdef void lean_on_mean(Space* space, int32_t owner) noexcept nogil
cdef void add_to_mean(Space* space, int32_t owner, const Point* point, double weight) noexcept nogil
cdef void choose_rivals(const Sighting* sighting, int32_t owner, int32_t* rivals) noexcept nogil
cdef void step_against(Space* space, const Point* point, int32_t owner, const int32_t* rivals, float w) noexcept nogil
cdef void link_class(Model* model, const Sighting* sighting, int32_t owner) noexcept nogil
cdef void fade_profile(Space* space, int32_t owner, double kept) noexcept nogil
cdef void catch_up_profile(Model* model, int32_t owner) noexcept nogil
