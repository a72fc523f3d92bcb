# From a record's cells to the model's columns.

from ..store.columns cimport Columns, Kind
from .featuriser cimport Featuriser, Outcome


cdef Outcome find_uses(Featuriser* work, const Columns* columns, Kind string_kind) noexcept nogil
