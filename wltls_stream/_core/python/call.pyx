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
            example_seal(&self.work.example, self.work.example.text.data)
        self.is_sealed = True
        return 0

    cdef int read_raw(self, object x, object columns) except -1:
        """The same for a string or a record, whose features depend on the model and so wait for the lock."""
        if self.records is None:
            self.records = Records(columns)
        if not self.records.replace(x):
            self.version = 0
        self.records.read_row(0, &self.work)
        return 0

    cdef void end(self, bint failed) noexcept:
        Turn.end(self, failed)
        if failed or size_of(self) > MOST_KEPT_WORK:
            work_free(&self.work)
            self.is_sealed, self.version = False, 0
            if self.records is not None and self.records.is_single:
                self.records = None
        self.is_busy = False


cdef inline size_t size_of(Call call) noexcept:
    cdef size_t size = call.work.block_size + call.work.example.text.capacity + call.work.featuriser.folded.capacity
    size += call.work.sighting.capacity
    if call.records is not None and call.records.is_single:
        size += call.records.cells.capacity + 256 * call.records.cells.n_names
    return size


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
