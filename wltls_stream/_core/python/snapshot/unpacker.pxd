from libc.string cimport memcpy

from .layout cimport Array, Layout, Members


cdef class Unpacker:
    cdef Layout layout
    cdef list pieces  # An iterator for each array, so that a file is never in memory beside its model.
    cdef list present  # The piece that each array's data lies in.

    cdef bint has_more(self, Array* array) except -1
    cdef int read_across(self, Array* array, void* target, size_t size) except -1

    cdef inline int read(self, Array* array, void* target, size_t size) except -1:
        if size == 0 or size > array.size - array.at:
            return self.read_across(array, target, size)
        memcpy(target, array.data + array.at, size)
        array.at += size
        return 0

    cdef inline int read_members(self, const Members* members, void* target) except -1:
        cdef int i
        for i in range(members.n):
            self.read(members.members[i].array, <char*>target + members.members[i].offset, members.members[i].size)
        return 0


cdef inline int require(bint condition, str subject) except -1:
    if not condition:
        raise ValueError(f"{subject} is impossible")
    return 0


cdef inline int allocated(bint success) except -1:
    if not success:
        raise MemoryError("no memory for the model")
    return 0
