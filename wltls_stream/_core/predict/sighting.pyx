from libc.math cimport NAN
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..base.maths cimport mix
from ..columns.featuriser cimport Use
from ..columns.record cimport Cell, Numbers, number_at
from ..kernels.table cimport Kernels, chosen_kernels
from ..store.columns cimport VECTOR
from ..store.space cimport Axis, axes_of, farthest

cdef const Kernels* kernels = chosen_kernels()


cdef void gather_vector(const Model* model, Work* work) noexcept nogil:
    cdef double* values = work.sighting.values
    cdef double* own
    cdef const Use* use
    cdef const Cell* cell
    cdef Numbers numbers
    cdef uint64_t bits, fingerprint = 0
    cdef size_t i, j
    for i in range(model.space.n_axes):
        values[i] = NAN
    for i in range(<size_t>work.featuriser.n_uses):
        use = work.featuriser.uses + i
        if use.column == NULL or use.column.length == 0:
            continue
        cell, own = work.featuriser.record.cells + use.first, values + use.column.axis
        if use.kind == VECTOR:
            numbers = cell.value.numbers
            for j in range(numbers.length):
                own[j] = bounded(number_at(&numbers, j)) + 0.0  # No negative zero.
        else:
            own[0] = bounded(cell.value.number) + 0.0
        for j in range(use.column.length):
            memcpy(&bits, own + j, 8)
            fingerprint += mix(bits + (use.column.axis + j) * 0x9E3779B97F4A7C15ULL)
    work.sighting.fingerprint = fingerprint


cdef void standardise(const Space* space, Sighting* sighting) noexcept nogil:
    """A missing value lies at the centre."""
    cdef const Axis* axes = axes_of(space)
    cdef const double* values = sighting.values
    cdef float* standard = sighting.point.standard
    cdef double z, limit = farthest()
    cdef size_t i
    for i in range(space.n_axes):
        z = (values[i] - axes[i].centre) * axes[i].inverse
        z = limit if z > limit else -limit if z < -limit else z
        standard[i] = z if z * z > 1e-24 else 0  # This is false of NaN, and keeps slow subnormal numbers away.
    for i in range(space.n_axes, space.stride):
        standard[i] = 0
    kernels.aim(&sighting.point, space.stride)
