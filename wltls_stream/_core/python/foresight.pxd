from ..state.model cimport Growth, Model
from .records cimport Records


cdef Growth check_kinds(Records records, const Model* model, const double* weights) except *
