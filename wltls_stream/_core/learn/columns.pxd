# What the columns learn from a record: reserve, then commit or cancel.

from ..columns.featuriser cimport Featuriser, Use
from ..columns.record cimport Name
from ..state.model cimport Model


cdef void sort_uses(Featuriser* work) noexcept nogil
cdef bint reserve_columns(Model* model, Featuriser* work) noexcept nogil
cdef void cancel_columns(Featuriser* work, Py_ssize_t n_uses) noexcept nogil
cdef void commit_columns(Model* model, Featuriser* work, double weight) noexcept nogil
cdef void drop_column(Model* model, size_t number) noexcept nogil


cdef inline const Name* name_of(const Featuriser* work, const Use* use) noexcept nogil:
    return work.record.names + work.record.cells[use.first].name
