cimport cython
from libc.stdint cimport int32_t

from .call cimport Call
from .labels cimport Labels
from .lock cimport Hold, Lock
from ..state.model cimport Model, Status


@cython.final
cdef class Engine:
    cdef Model model
    cdef Lock lock
    cdef Labels labels
    cdef readonly dict settings
    cdef object custom_costs
    cdef readonly double largest_value
    cdef Call spare_call

    cdef Call take_call(self)
    cdef void give_back(self, Call call) noexcept
    cdef int lock_for(self, Call call, Hold* hold, int mode) except -1
    cdef int32_t lock_and_find(self, Hold* hold, int mode, object label, Py_hash_t hashed) except -3
    cdef int check(self, Status status, Call call) except -1
    cdef str refusal(self, Status status, Py_ssize_t n)
    cdef int ensure_measured(self, Call call, Py_ssize_t k) except -1
