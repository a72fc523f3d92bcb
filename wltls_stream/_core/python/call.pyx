cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy

from ..state.work cimport work_free
from ..store.example cimport example_seal
from .inputs cimport read_example

cdef size_t MOST_KEPT_WORK = 4 << 20


@cython.final
cdef class PythonLoss:
    """An engine shares this with its calls, and changes it only under the lock."""


@cython.final
cdef class Call(Turn):
    """A turn at the lock that has working memory. An engine keeps the last one, to save allocations and work."""

    def __cinit__(self):
        self.work.custom_loss.price = ask_custom_loss
        self.work.custom_loss.context = <void*>self

    def __dealloc__(self):
        work_free(&self.work)

    cdef int read(self, object x, double largest) except -1:
        """Read and seal an example. If it is the previous one again, the results so far are kept."""
        cdef bint was_sealed = self.is_sealed
        self.is_sealed = False
        if not (read_example(&self.work.example, x, largest) and was_sealed):
            self.version = 0
            example_seal(&self.work.example, self.work.example.text)
        self.is_sealed = True
        return 0

    cdef void end(self, bint failed) noexcept:
        Turn.end(self, failed)
        if failed or self.work.block_size + self.work.example.text_capacity > MOST_KEPT_WORK:
            work_free(&self.work)
            self.is_sealed = False
        self.is_busy = False


cdef bint ask_custom_loss(void* context, const float* margins, float* costs, int n_edges) noexcept with gil:
    cdef Call call = <Call>context
    cdef bytes answer
    try:
        answer = call.loss.costs_of(PyBytes_FromStringAndSize(<const char*>margins, 4 * n_edges))
    except BaseException as error:
        call.error = error
        return False
    memcpy(costs, <const char*>answer, min(len(answer), 4 * n_edges))
    return True
