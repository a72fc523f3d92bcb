# One call on the model: a lock guard, a workspace, and the example that is in it.
#
# The hottest functions use `begin` and `end` instead of `with`, which would cost two calls through Python.

cdef enum:
    MAX_RETAINED_BYTES = 4 << 20  # A larger workspace is freed, so that one huge example does not hold memory for ever.
    BYTES_PER_COLUMN_NAME = 256  # This is an estimate, which includes the Python objects.


@cython.final
cdef class PythonLoss:
    pass


@cython.final
cdef class Call(LockGuard):
    def __cinit__(self):
        self.work.trellis.custom_loss.edge_losses = call_python_loss
        self.work.trellis.custom_loss.context = <void*>self

    def __dealloc__(self):
        core.workspace_free(&self.work)

    cdef int read_features(self, object x, double max_value) except -1:
        """Read and seal a dict of features. If it equals the previous one, the workspace's results stay valid."""
        cdef bint was_sealed = self.is_sealed
        self.is_sealed = False
        if not (read_example(&self.work.example, x, max_value) and was_sealed):
            self.version = 0
            example_seal(&self.work.example, self.work.example.text.data)
        self.is_sealed = True
        return 0

    cdef int read_record(self, object x, object columns) except -1:
        """Read a string, a record or a vector. Its features depend on the model, so `forward` finds them later."""
        if self.records is None:
            self.records = RecordBatch(columns)
        if not self.records.replace(x):
            self.version = 0
        self.records.read_row(0, &self.work)
        return 0

    cdef void end(self, bint has_failed) noexcept:
        """Release the lock, and free the workspace if it is too large to keep or may be half written."""
        LockGuard.end(self, has_failed)
        if has_failed or retained_bytes(self) > MAX_RETAINED_BYTES:
            core.workspace_free(&self.work)
            self.is_sealed, self.version = False, 0
            if self.records is not None and self.records.is_single:
                self.records = None
        self.is_busy = False


cdef inline size_t retained_bytes(Call call) noexcept:
    cdef size_t size = call.work.block_size + call.work.dense.block_capacity + call.work.rerank.terms.rare_capacity
    size += call.work.example.text.capacity + call.work.featuriser.normalized.capacity
    if call.records is not None and call.records.is_single:
        size += call.records.parser.cells_capacity + BYTES_PER_COLUMN_NAME * call.records.parser.n_names
    return size


cdef bint call_python_loss(void* context, const float* margins, float* costs, int n_edges) noexcept with gil:
    """Fill in the edges' costs. An exception cannot pass through the core, so it is stored in the call."""
    cdef Call call = <Call>context
    cdef bytes answer
    try:
        answer = call.loss.costs_of(PyBytes_FromStringAndSize(<const char*>margins, 4 * n_edges))
    except BaseException as error:
        call.error = error
        return False
    memcpy(costs, <const char*>answer, min(len(answer), 4 * n_edges))
    return True
