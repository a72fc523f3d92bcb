# Whether an example has come before. The sums hold such an example already, so they flatter it.

from libc.stdint cimport int32_t

from ..state.model cimport PRINT_KINDS, Model
from ..state.work cimport Recognition, Work


cdef void take_prints(const Model* model, Work* work) noexcept nogil
cdef void recognise(const Model* model, Recognition* seen) noexcept nogil
cdef void recognise_by_sums(const Model* model, Work* work) noexcept nogil
cdef void recognise_by_kept(const Model* model, Work* work) noexcept nogil
cdef Py_ssize_t nearest_place(const Work* work) noexcept nogil


cdef inline int count_of(const Recognition* seen, int32_t owner) noexcept nogil:
    cdef int i, count = 0
    for i in range(seen.n):
        count += seen.counts[i] if seen.classes[i] == owner else 0
    return count


cdef inline double copy_rate(const Model* model, const Recognition* seen) noexcept nogil:
    """Before there is any record, it is a half."""
    cdef double n = model.copying.counts[seen.kind]
    return (model.copying.rates[seen.kind] * n + 0.5) / (n + 1)


cdef inline bint is_close(const Recognition* seen) noexcept nogil:
    """Whether it was recognised with no print, and is very like one earlier example."""
    return seen.kind >= PRINT_KINDS and seen.kind % 4 >= 2
