# Learning an example that has any number of tags, in the same steps as one that has a class.

from libc.stdint cimport int32_t

from ..state.model cimport Model, Status
from ..state.work cimport Work


cdef Status learn_tags(Model* model, Work* work, int32_t* owners, Py_ssize_t n, double weight) noexcept nogil
