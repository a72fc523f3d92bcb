cimport cython

from ..state.model cimport Model, Status
from .call cimport Call, PythonLoss
from .labels cimport Labels, Seat
from .lock cimport Lock
from .source cimport Source


@cython.final
cdef class Engine:
    cdef Model model
    cdef Lock lock
    cdef Labels labels
    cdef readonly dict settings
    cdef object compile_loss
    cdef PythonLoss loss
    cdef readonly double largest_value
    cdef object columns
    cdef Call last_call

    cdef Call new_call(self, int mode, Source batch=*)
    cdef Call call_on(self, object x, int mode)
    cdef int check(self, Status status, Call call) except -1
    cdef str refusal(self, Status status, Py_ssize_t n)
    cdef int ensure_measured(self, Call call, Py_ssize_t k) except -1
    cdef int learn_seated(self, Call call, Seat seat, object y, double weight) except -1
    cdef object best_label(self, Call call, double precision)
    cdef double least_chance(self, double precision) noexcept


cpdef double weight_of(object w) except -1
