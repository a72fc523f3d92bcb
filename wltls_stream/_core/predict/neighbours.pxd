# From a direction to the classes that it is near: by a scan of them all, or along their links.

from libc.stdint cimport int32_t

from ..kernels.vectors cimport Point
from ..state.model cimport Model
from ..state.work cimport Sighting
from ..store.space cimport Space


cdef float mean_cosine(const Space* space, const Point* point, int32_t owner) noexcept nogil
cdef void find_near(const Model* model, Sighting* sighting, const Point* point) noexcept nogil
cdef const int32_t* rank_by_vector(const Model* model, Sighting* sighting, Py_ssize_t k) noexcept nogil
cdef double vector_cost(const Model* model, const Sighting* sighting, int32_t owner) noexcept nogil
