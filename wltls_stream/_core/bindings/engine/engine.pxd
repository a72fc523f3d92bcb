# The model as a Python object, with the lock that guards it and the working memory of each call.

cimport cython
from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport uint64_t

from ...model.model cimport Model, Status, Workspace
from ...stream.stream cimport Result
from ..inputs.inputs cimport BatchSource, LabelTable, RecordBatch


cdef enum:  # How the lock is taken: READING or WRITING, to which RELEASES_GIL can be added.
    READING = 0
    WRITING = 1
    RELEASES_GIL = 2  # Other threads will run meanwhile, so it queues behind the waiters, who could otherwise starve.


# One thread's entry in the lock's list of waiters, and then in its list of holders.
cdef struct LockNode:
    LockNode* next
    long thread
    int mode
    PyThread_type_lock wake_up  # The thread sleeps on this while it waits.
    bint is_woken  # `wake_up` has been released, and must not be released again before the thread has run.


# A readers-writer lock. The GIL guards its fields, so taking a free lock costs only a few loads and stores.
@cython.final
cdef class Lock:
    cdef LockNode* holders  # Either one writer, or any number of readers.
    cdef LockNode* waiters  # In the order of their arrival.
    cdef bint is_writing  # It means something only while there is a holder.
    cdef long n_forks  # If this is not the process's own count, the lists were inherited from a parent process.

    cdef LockGuard guard(self, int mode)


# Holds the lock during a `with` block, or between `begin` and `end`.
cdef class LockGuard:
    cdef Lock lock
    cdef LockNode node

    cdef int begin(self) except -1
    cdef void end(self, bint has_failed) noexcept


# An engine shares this with its calls, so that they need no reference back to it. It changes only under the lock.
@cython.final
cdef class PythonLoss:
    cdef object costs_of  # A function from the margins' bytes to the costs' bytes, or None for a built-in loss.


# A lock guard that has a workspace. Only one thread uses a call at a time.
@cython.final
cdef class Call(LockGuard):
    cdef Workspace work
    cdef uint64_t version  # The version of the model for which the workspace has been through `forward`, or 0.
    cdef bint is_busy  # It has been handed out and has not yet ended.
    cdef bint is_sealed  # The workspace has a whole example of features, which the next one can be compared with.
    cdef bint has_just_learned  # It has learned an example since its last prediction of a single label.
    cdef PythonLoss loss
    cdef object error  # The exception that the Python loss raised, until the engine raises it again.
    cdef RecordBatch records  # For a model of raw input, it holds the cells of the workspace's record.

    cdef int read_features(self, object x, double max_value) except -1
    cdef int read_record(self, object x, object columns) except -1


@cython.final
cdef class Feedback:
    cdef list keep_alive
    cdef Result* served
    cdef int n_served
    cdef double n_tags
    cdef double result_weight


@cython.final
cdef class Engine:
    cdef Lock lock  # It guards the next four fields.
    cdef Model model
    cdef LabelTable labels
    cdef PythonLoss loss
    cdef readonly dict settings  # A change replaces this dict, so Python can read it without the lock.
    cdef object compile_loss  # It makes `PythonLoss.costs_of` from a loss that is not built in.
    cdef readonly double max_value  # The largest magnitude that a feature may have.
    cdef double precision  # The parameter, or 0 for none.
    cdef object columns  # The `columns` parameter, which is None for a model that takes features.
    cdef Call last_call  # It is reused, which saves allocations and lets learning reuse a prediction's results.

    cdef Call new_call(self, int mode, BatchSource batch=*)
    cdef Call call_on(self, object x, int mode)
    cdef int ensure_forward(self, Call call, Py_ssize_t k) except -1
    cdef int raise_for(self, Status status, Call call) except -1
    cdef str limit_message(self, Status status, Py_ssize_t n_classes)
