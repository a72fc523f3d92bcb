from ..columns.kinds cimport Misfit
from ..store.columns cimport Kind


cdef object error_for(Misfit misfit, str subject, Kind declared)
