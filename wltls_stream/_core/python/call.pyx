cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy

from ..store.example cimport example_seal
from .inputs cimport read_example
from ..state.work cimport work_free


@cython.final
cdef class Call:
    """The owner of a call's working memory. An engine keeps the last one, to save allocations and repeated work."""

    def __cinit__(self):
        self.work.custom_costs = ask_custom_loss
        self.work.context = <void*>self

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


cdef bint ask_custom_loss(void* context, const float* margins, float* costs, int n_edges) noexcept with gil:
    cdef Call call = <Call>context
    cdef bytes answer
    try:
        answer = call.custom_costs(PyBytes_FromStringAndSize(<const char*>margins, 4 * n_edges))
    except BaseException as error:
        call.error = error
        return False
    memcpy(costs, <const char*>answer, min(len(answer), 4 * n_edges))
    return True
