# A tagger's prints know a set of tags only by its fingerprint. A set that someone insists on is also spelled out there.

from libc.stdint cimport int32_t, uint64_t

from ..base.maths cimport mix
from ..state.model cimport Model
from ..state.work cimport Recognition


cdef void remember_tags(const Model* model, Recognition* seen) noexcept nogil


cdef inline uint64_t print_of_place(int32_t fingerprint, Py_ssize_t place) noexcept nogil:
    """Under this print is the set's tag at that place, or after its last tag the fingerprint itself."""
    return mix((<uint64_t>fingerprint << 8 | place) + 0x7A65000000000000ULL)


cdef inline uint64_t share_of_fingerprint(int32_t label) noexcept nogil:
    return mix(label + 1)
