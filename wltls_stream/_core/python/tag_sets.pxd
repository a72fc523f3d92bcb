cpdef list tags_of(object y)
cdef list in_fixed_order(list tags)
