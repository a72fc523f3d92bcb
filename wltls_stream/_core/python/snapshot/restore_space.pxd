from ...state.model cimport Model
from .unpacker cimport Unpacker


cdef int read_space(Unpacker source, Model* model, size_t n_axes, size_t pairs_of_means) except -1
