from .call cimport Call
from .engine cimport Engine


cpdef object allowed_set(object among)
cdef list ranked_among(Engine engine, Call call, object allowed, Py_ssize_t k)
