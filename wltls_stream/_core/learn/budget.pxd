# Keeping a model within `max_size`: a little after each example, or all at once when the budget is set.

from ..state.model cimport Model


cdef void keep_within_budget(Model* model) noexcept nogil
cdef void cut_to_budget(Model* model) noexcept nogil
