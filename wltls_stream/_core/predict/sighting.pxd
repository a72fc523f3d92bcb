# From a record's placed columns to its direction in the space.

from ..state.model cimport Model
from ..state.work cimport Sighting, Work
from ..store.space cimport Space


cdef void gather_vector(const Model* model, Work* work) noexcept nogil
cdef void standardise(const Space* space, Sighting* sighting) noexcept nogil


cdef inline double bounded(double value) noexcept nogil:
    """So that squares stay finite."""
    return 1e150 if value > 1e150 else -1e150 if value < -1e150 else value
