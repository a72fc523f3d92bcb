# Teaching what a tagger learns from its shortlist: the shared weights, biases, bonuses and corrections.

from ..state.model cimport Model
from ..state.work cimport Work


cdef void teach_listed_tags(Model* model, Work* work, bint in_burst) noexcept nogil
